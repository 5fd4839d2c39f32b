import socketserver
import struct
import threading
from contextlib import contextmanager
from ipaddress import IPv4Address

from faceplate import Client
from tests.processes import Service, free_port, wait_for


@contextmanager
def name_server(addresses):
    """Answer as a cluster's DNS does for a headless Service: with an A record for each address now in the list."""

    class Answer(socketserver.BaseRequestHandler):
        def handle(self):
            query, connection = self.request
            question = query[12 : query.index(0, 12) + 5]
            known = list(addresses) if question[-4:-2] == b"\0\1" else []
            records = [struct.pack(">HHHIHI", 0xC00C, 1, 1, 0, 4, int(IPv4Address(address))) for address in known]
            header = query[:2] + struct.pack(">5H", 0x8580, 1, len(records), 0, 0)
            connection.sendto(b"".join([header, question, *records]), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def test_long_lived_client_comes_to_use_a_new_replica_behind_a_name():
    port, listed = free_port(), ["127.0.0.2"]
    # Each tells itself from the other by its threads.
    old, new = (Service("detector", f"127.0.0.{n + 1}:{port}", threads=n, connection_seconds=1) for n in (1, 2))
    with old, new, name_server(listed) as dns, Client(detector=f"dns://{dns}/detectors.test.:{port}") as client:

        def answering():
            return {client.status().threads for _ in range(6)}

        assert answering() == {1}
        listed.append("127.0.0.3")
        wait_for(lambda: answering() == {1, 2}, seconds=15)
