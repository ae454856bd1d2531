"""Serves the dashboard. Every address in it is relative, so it works under a proxy's path too."""

import secrets

from aiohttp import web

from .assets import MEDIA_TYPES, own_assets, page, plotly_path

_HEADERS = {
    "Cache-Control": "private, no-cache",  # checked each time, so an upgrade never mixes old and new files
    "Content-Security-Policy": "frame-ancestors 'none'",  # the one rule that the page can't state itself
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def add_pages(app: web.Application) -> None:
    paths = own_assets() | {"plotly.min.js": plotly_path()}

    async def index(request: web.Request) -> web.Response:
        text = page(lambda name: f"./static/{name}", secrets.token_hex(16), "'self'")
        return web.Response(text=text, content_type="text/html", headers=_HEADERS)

    async def asset(request: web.Request) -> web.FileResponse:
        if (path := paths.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound()
        return web.FileResponse(path, headers=_HEADERS | {"Content-Type": MEDIA_TYPES[path.suffix]})

    app.router.add_get("/", index)
    app.router.add_get("/static/{name:.+}", asset)
