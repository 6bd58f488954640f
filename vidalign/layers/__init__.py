"""Keras layers. Sequences are (batch, time, width); what lies under a false mask has no effect."""

from vidalign.layers.blstm import BLSTM
from vidalign.layers.dilated_conv import DilatedConvStack
from vidalign.layers.reduced_ctc import ReducedCTC, ReducedCTCLoss
from vidalign.layers.separable_conv import SeparableConvStack
from vidalign.layers.transformer import TransformerBlock, TransformerDecoder, TransformerEncoder

__all__ = [
    "BLSTM",
    "DilatedConvStack",
    "ReducedCTC",
    "ReducedCTCLoss",
    "SeparableConvStack",
    "TransformerBlock",
    "TransformerDecoder",
    "TransformerEncoder",
]
