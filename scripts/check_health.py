"""A container's health check. It exits 0 if the service behind FACEPLATE_PROBE_PORT can do its work."""

import os
import sys

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

with grpc.insecure_channel(f"127.0.0.1:{os.environ['FACEPLATE_PROBE_PORT']}") as channel:
    reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=5)
sys.exit(reply.status != reply.SERVING)
