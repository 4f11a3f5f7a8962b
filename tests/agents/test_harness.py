"""The scripted model really drives each agent, which the other tests of real agents rely on."""

import pytest

from tests.support.model_server import Shell, Write
from tests.support.real_agents import AGENTS


@pytest.mark.parametrize("name", AGENTS)
def test_a_session_runs_the_scripted_calls(name, real_agent, model_server, folder):
    agent = real_agent(name)
    note = folder / "note.txt"
    model_server.play(Write(str(note), "pears\n"), Shell("tr a-z A-Z < note.txt"), "All done.")

    done = agent.run("Take a note")

    assert note.read_text() == "pears\n"
    assert "All done." in done.stdout
    first, _, last = model_server.requests
    assert "Take a note" in first.text
    assert "PEARS" in last.text
