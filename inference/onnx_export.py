"""A model as ONNX: from prepared pictures, as bytes, to calibrated probabilities."""

import copy
import logging
import warnings

import torch

from inference.backbone.embedder import HeadOnBackbone
from inference.backbone.whole import WholeLiveModel
from inference.network import Network

# The exporter talks of operators and optimisations that don't concern whoever runs the site.
for name in ("torch.onnx", "onnxscript", "onnx_ir"):
    logging.getLogger(name).setLevel(logging.ERROR)


def to_onnx(model: Network | HeadOnBackbone) -> bytes:
    module = copy.deepcopy(model).cpu() if isinstance(model, Network) else WholeLiveModel(model)
    shape = (2, model.preprocessing.height, model.preprocessing.width, 3)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            (torch.zeros(shape, dtype=torch.uint8),),
            input_names=["pictures"],
            output_names=["probabilities"],
            dynamic_shapes=({0: torch.export.Dim("count")},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    # Each node notes the source line that it came from, with this server's paths.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    content: bytes = program.model_proto.SerializeToString()
    return content
