apiVersion: v2
name: faceplate
description: Renders labelled photos of building fixtures, trains a detector on them, and serves it over gRPC.
version: 0.1.0
kubeVersion: ">=1.31.0-0"
