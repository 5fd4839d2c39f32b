"""Four shaders for everything. Colour and roughness come from the mesh, so surfaces share materials."""

from typing import Any

import bpy
import cv2
import numpy as np
from numpy.typing import NDArray

from faceplate_renderer.scene import Finish, Picture

COLOUR_ATTRIBUTE = "colour_and_roughness"
_AMBIENT = 0.4
_AMBIENT_REACH_M = 0.5
_FILL = 0.05


class _Graph:
    def __init__(self, tree: Any) -> None:
        self._tree = tree
        tree.nodes.clear()

    def node(self, kind: str, *inputs: Any, **properties: Any) -> Any:
        """Add a shader node. Each input, in order, is a socket to link, a value, or None to leave it."""
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        for name, value in properties.items():
            setattr(node, name, value)
        for socket, value in zip(node.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                self._tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return node

    def output(self, kind: str, *inputs: Any, **properties: Any) -> Any:
        return self.node(kind, *inputs, **properties).outputs[0]


def new_material(finish: Finish, picture: Picture | None, surroundings: Any) -> Any:
    material = bpy.data.materials.new(finish)
    material.cycles.emission_sampling = "NONE"
    graph = _Graph(material.node_tree)
    attribute = graph.node("Attribute", attribute_name=COLOUR_ATTRIBUTE)
    colour, roughness = attribute.outputs["Color"], attribute.outputs["Alpha"]
    if picture is not None:
        texel = graph.output("TexImage", image=new_image(picture))
        colour = graph.output("VectorMath", colour, texel, operation="MULTIPLY")
    if finish == "glow":
        shader = graph.output("Emission", colour, 0.8)
    else:
        shader = graph.output(
            "AddShader", _reflection(graph, finish, colour, roughness), _ambient(graph, colour, surroundings)
        )
    graph.node("OutputMaterial", shader)
    return material


def _reflection(graph: _Graph, finish: Finish, colour: Any, roughness: Any) -> Any:
    if finish == "metal":
        return graph.output("BsdfAnisotropic", colour, roughness, distribution="GGX")
    diffuse = graph.output("BsdfDiffuse", colour)
    if finish == "matte":
        return diffuse
    coat = graph.output("BsdfAnisotropic", (1, 1, 1, 1), roughness, distribution="GGX")
    return graph.output("MixShader", graph.output("LayerWeight", 0.25), diffuse, coat)


def _ambient(graph: _Graph, colour: Any, surroundings: Any) -> Any:
    """Stand in for bounced light: a surface glows in its own colour to rays that reach it from afar.

    Near surfaces glow less, which darkens corners and gaps as real bounces do, at the cost of one ray.
    """
    path = graph.node("LightPath").outputs
    openness = graph.output("MapRange", path["Ray Length"], 0, _AMBIENT_REACH_M, _AMBIENT * 0.2, _AMBIENT)
    washed = graph.output("VectorMath", colour, (0.7,) * 3, (0.2,) * 3, operation="MULTIPLY_ADD")
    if surroundings:
        heading = graph.output(
            "VectorMath", graph.node("NewGeometry").outputs["Incoming"], (-1,) * 3, operation="MULTIPLY"
        )
        light = graph.output("TexEnvironment", heading, image=surroundings)
        washed = graph.output("VectorMath", washed, light, operation="MULTIPLY")
    bounced, seen = graph.output("Emission", washed, openness), graph.output("Emission", colour, _FILL)
    return graph.output("MixShader", path["Is Camera Ray"], bounced, seen)


def new_world(sky: Any, surroundings: Any, *, lights_the_room: bool) -> Any:
    """Eevee traces no ambient rays, and lets the world shine through walls, so there the world is the ambient light."""
    world = bpy.data.worlds.new("sky")
    world.cycles.sampling_method = "NONE"
    graph = _Graph(world.node_tree)
    shader = graph.output("Background", graph.output("TexEnvironment", image=sky))
    if lights_the_room:
        light = graph.output("TexEnvironment", image=surroundings) if surroundings else (1, 1, 1, 1)
        ambient = graph.output("Background", light, _AMBIENT * 0.6)
        shader = graph.output("MixShader", graph.node("LightPath").outputs["Is Camera Ray"], ambient, shader)
    graph.node("OutputWorld", shader)
    return world


def new_image(pixels: Picture | NDArray[np.float32]) -> Any:
    linear = pixels.dtype == np.float32
    image = bpy.data.images.new("picture", pixels.shape[1], pixels.shape[0], float_buffer=linear)
    rgba = cv2.cvtColor(pixels[::-1], cv2.COLOR_RGB2RGBA)
    image.pixels.foreach_set(rgba.ravel() if linear else rgba.ravel() * np.float32(1 / 255))
    return image
