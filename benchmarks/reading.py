"""CPU time to read a history, against parsing its lines and keeping nothing.

Usage: reading.py FOLDER, a folder of JSON-lines transcripts.
"""

import sys
import time
from pathlib import Path

import msgspec

from saidonce.agents.discovery import identify
from saidonce.agents.reading import read


class Nothing(msgspec.Struct):
    pass


def parse_only(transcript) -> None:
    decode = msgspec.json.Decoder(Nothing).decode
    with open(transcript.path, "rb", buffering=1 << 16) as stream:
        for line in stream:
            decode(line)


def seconds(job, transcripts) -> float:
    start = time.process_time()
    for transcript in transcripts:
        job(transcript)
    return time.process_time() - start


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    transcripts = identify([Path(sys.argv[1])]).transcripts
    gigabytes = sum(transcript.size for transcript in transcripts) / 1e9
    rounds = [[seconds(job, transcripts) for job in (parse_only, read)] for _ in range(5)]
    parsing, reading = (min(times) / gigabytes for times in zip(*rounds, strict=True))
    print(f"parsing {parsing:.1f}, reading {reading:.1f} CPU-seconds per GB")
    print(f"ratio {reading / parsing:.1f}")


if __name__ == "__main__":
    main()
