"""Where a phone on the same network can find this computer."""

import re
import socket
from ipaddress import IPv4Address

from solekit.errors import SolekitError

_VIRTUAL = re.compile(
    r"docker|br-|veth|vir|vbox|vmnet|vmware|u?tun|tap|wg|tailscale", re.IGNORECASE
)


def own_addresses() -> list[str]:
    """This computer's, the likeliest first: Wi-Fi and Ethernet before tunnels and containers."""
    import psutil

    up = {name for name, status in psutil.net_if_stats().items() if status.isup}
    found = [
        (name, IPv4Address(each.address))
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == socket.AF_INET
    ]
    ranked = sorted(
        (bool(_VIRTUAL.match(name)), address.is_link_local, not address.is_private, str(address))
        for name, address in found
        if not address.is_loopback
    )
    if not ranked:
        raise SolekitError(
            "This computer is on no network, so no phone can reach it.",
            "Join the phone's Wi-Fi or hotspot, or leave out `phone`.",
        )
    return [address for *_, address in ranked]
