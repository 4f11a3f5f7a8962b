"""An app that keeps a self-improving file for each of its users.

saidonce serve &
python examples/assistant.py http://127.0.0.1:3000 "$(saidonce keys create demo)"
"""

import sys

import httpx2

DOCUMENT = "/v1/documents/preferences.md"


def system_prompt(service: httpx2.Client, user: str) -> str:
    """Before a conversation: what this user should not have to say again."""
    learnt = service.get(DOCUMENT, params={"user_id": user}).raise_for_status().json()
    return f"You are a helpful assistant.\n\n{learnt['text']}".strip()


def learn(service: httpx2.Client, user: str, conversation: str, messages: list[dict]) -> dict:
    """After a conversation: store it, and apply what needs no second look."""
    posted = {"user_id": user, "conversation_id": conversation, "messages": messages}
    service.post("/v1/conversations", json=posted).raise_for_status()
    reflected = service.post(f"{DOCUMENT}/reflect", json={"user_id": user, "auto_apply": True})
    return reflected.raise_for_status().json()


def undo(service: httpx2.Client, user: str, version: int) -> None:
    earlier = {"user_id": user, "version": version - 1}
    service.post(f"{DOCUMENT}/rollback", json=earlier).raise_for_status()


def main(url: str, key: str) -> None:
    messages = [
        {"role": "user", "content": "Summarise this week's orders."},
        {"role": "assistant", "content": "Here you go! 🎉 Orders are up."},
        {"role": "user", "content": "Never use emojis in summaries."},
    ]
    headers = {"Authorization": f"Bearer {key}"}
    with httpx2.Client(base_url=url, headers=headers, timeout=60) as service:
        learnt = learn(service, "user-1", "monday", messages)
        for user in ("user-1", "user-2"):
            print(f"--- The next prompt for {user}\n{system_prompt(service, user)}")
        if learnt["applied"]:
            undo(service, "user-1", learnt["document"]["version"])
            print(f"--- After a rollback\n{system_prompt(service, 'user-1')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
