"""Checks that a server answers over HTTP. It changes no session."""

import argparse

from connection import DEFAULT_URL, over_http, run


async def main(url: str) -> None:
    async with over_http("connection check", url) as simulator:
        tools = (await simulator.session.list_tools()).tools
        sessions = (await simulator.call("list_sessions"))["sessions"]
    print(f"{url} answers, with {len(tools)} tools")
    print("live sessions:", ", ".join(session["session_id"] for session in sessions) or "none")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", nargs="?", default=DEFAULT_URL)
    run(main(parser.parse_args().url))
