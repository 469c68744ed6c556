"""The guest's initramfs, made from the running interpreter so that both tiers share one Python."""

from escalate._sandboxes.image.cache import image_of
from escalate._sandboxes.image.contents import LOADER_VARIABLES, PYTHON, Layer, guest_layers

__all__ = ["LOADER_VARIABLES", "PYTHON", "Layer", "guest_layers", "image_of"]
