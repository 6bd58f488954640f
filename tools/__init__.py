"""Scripts for a checkout: conversion, benchmarks and checkpoint import."""
