"""The form in which URLs are compared."""

import re

_PARTS = re.compile(r"(?:(https?)://|(?=www\.))([^/?#]*)([^?#]*)\??([^#]*)", re.IGNORECASE)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}

_TRACKING = re.compile(
    r"(?:(?:utm|mtm|hsa)_\w+|(?:pk|at|ns)_(?:campaign|source|medium|mchannel|linkname|fee|custom\d)"
    r"|(?:fb|g|d|ms|tw|tt|y)clid|[gw]braid|gad_source|srsltid|igsh(?:id)?|mibextid|mc_[ce]id|_ga|_gl"
    r"|_hs(?:enc|mi)|mkt_tok|ref_(?:src|url)|cmpid|[no]cid|smid|smtyp|xtor|wt\.mc_id)(?:=|$)",
    re.IGNORECASE,
)
# Names too short to be taken for tracking anywhere else.
_SITE_TRACKING = {
    **dict.fromkeys(("twitter.com", "mobile.twitter.com", "x.com"), ("s", "t")),
    **dict.fromkeys(("youtube.com", "m.youtube.com", "youtu.be", "open.spotify.com"), ("si", "feature")),
    "theguardian.com": ("CMP",),
}


def normal_url(url: str) -> str:
    """Without its fragment, tracking parameters and default port, and with scheme and host in lower case."""
    url = url.strip()
    parts = _PARTS.match(url)
    if parts is None:
        return url.partition("#")[0]
    scheme, host, path, query = parts.groups("https")
    scheme = scheme.lower()
    host = host.lower().removesuffix(_DEFAULT_PORTS.get(scheme, ""))
    if query:
        site_tracking = _SITE_TRACKING.get(host.removeprefix("www."), ())
        query = "&".join(
            pair
            for pair in query.replace("&amp;", "&").split("&")
            if pair and not _TRACKING.match(pair) and pair.partition("=")[0] not in site_tracking
        )
    return f"{scheme}://{host}{path or '/'}{'?' if query else ''}{query}"
