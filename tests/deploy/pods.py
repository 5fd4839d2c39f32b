"""Runs a Pod from the API server as a local process, with what a kubelet would give it and nothing more."""

import base64
import os
import re
import subprocess
from contextlib import contextmanager

from tests.processes import FACEPLATE


@contextmanager
def running(pod, stored, addresses, folder):
    """`stored` has the namespace's Secrets and ConfigMaps, and `addresses` a loopback address for each component."""
    (container,) = pod["spec"]["containers"]
    folder = folder / pod["metadata"]["name"]
    volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
    places = {f"faceplate-{name}:": f"{address}:" for name, address in addresses.items()}
    places["0.0.0.0:"] = f"{addresses[component(pod)]}:"
    for mount in container["volumeMounts"]:
        target, volume = folder / mount["name"], volumes[mount["name"]]
        target.mkdir(parents=True)
        places[f"{mount['mountPath']}/"] = f"{target}/"
        if source := volume.get("secret", {}).get("secretName") or volume.get("configMap", {}).get("name"):
            for name, text in _contents(stored, source).items():
                (target / name).write_text(text)

    def localise(text):
        return next((here + text[len(there) :] for there, here in places.items() if text.startswith(there)), text)

    variables = {"PATH": os.environ["PATH"], "HOME": str(folder / "scratch")}
    for source in container["envFrom"]:
        variables |= _contents(stored, source["secretRef"]["name"])
    for variable in container["env"]:
        variables[variable["name"]] = localise(variable.get("value") or _field(pod, variable["valueFrom"]))
    arguments = [re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], localise(word)) for word in container["args"]]
    with subprocess.Popen([*FACEPLATE, *arguments], env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def component(item):
    return item["metadata"]["labels"]["app.kubernetes.io/component"]


def _contents(stored, name):
    (item,) = (item for item in stored if item["metadata"]["name"] == name)
    secret = item["kind"] == "Secret"
    return {key: base64.b64decode(text).decode() if secret else text for key, text in item["data"].items()}


def _field(pod, source):
    section, key = re.fullmatch(r"metadata\.(\w+)\['(.+)'\]", source["fieldRef"]["fieldPath"]).groups()
    return pod["metadata"][section][key]
