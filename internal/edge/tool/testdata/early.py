"""A server for version 1.4 of the Python SDK."""

from mcp.server.fastmcp import FastMCP

server = FastMCP("early")


@server.tool()
def add(a: int, b: int | None = None) -> int:
    """Adds two numbers."""
    return a + (b or 0)


server.run()
