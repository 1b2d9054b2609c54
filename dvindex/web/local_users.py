"""Which user of this computer is at the other end of a connection. Linux lists the owner of every socket."""

from pathlib import Path

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))


def owners(client_port: int, server_port: int) -> set[int]:
    """The user ids of the sockets that lead from the one port to the other. There are none where no list is kept."""
    ends = [f"{port:04X}" for port in (client_port, server_port)]
    rows = (line.split() for table in _TABLES if table.exists() for line in table.read_text().splitlines()[1:])
    return {int(row[7]) for row in rows if [address.rpartition(":")[2] for address in row[1:3]] == ends}
