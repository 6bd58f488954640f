"""Keras layers. Sequences are (batch, time, width); what lies under a false mask has no effect."""

from vidalign.layers.bert import Bert
from vidalign.layers.blstm import BLSTM
from vidalign.layers.dilated_conv import DilatedConvStack
from vidalign.layers.hub_i3d import HubI3D
from vidalign.layers.multimodal import MultimodalTransformer
from vidalign.layers.reduced_ctc import ReducedCTC, ReducedCTCLoss
from vidalign.layers.res3d import Res3D
from vidalign.layers.separable_conv import SeparableConvStack
from vidalign.layers.slowfast import SlowFast
from vidalign.layers.temporal_conv import TemporalConv
from vidalign.layers.transformer import TransformerBlock, TransformerDecoder, TransformerEncoder

__all__ = [
    "BLSTM",
    "Bert",
    "DilatedConvStack",
    "HubI3D",
    "MultimodalTransformer",
    "ReducedCTC",
    "ReducedCTCLoss",
    "Res3D",
    "SeparableConvStack",
    "SlowFast",
    "TemporalConv",
    "TransformerBlock",
    "TransformerDecoder",
    "TransformerEncoder",
]
