"""The shapes of the Mubit routes' answers."""

from pydantic import BaseModel

from saidonce.core.lessons import Importance, LessonType, Scope


class Refusal(BaseModel):
    detail: str


class Success(BaseModel):
    success: bool = True


class Accepted(BaseModel):
    accepted: bool = True
    job_id: str
    deduplicated: bool
    status: str = "queued"
    items_stored: int
    items_cut: int


class JobState(BaseModel):
    job_id: str
    run_id: str
    status: str
    done: bool
    error: str


class Checkpointed(Success):
    checkpoint_id: str
    token_estimate: int
    items_cut: int


class Lesson(BaseModel):
    id: str
    lesson_id: str
    content: str
    lesson_type: LessonType
    scope: Scope
    importance: Importance
    conditions: list[str]
    rationale: str
    confidence: float
    source_run_id: str
    source: str
    recurrence_count: int
    validation_status: str
    promotion_state: str
    created_at: str


class Guard(BaseModel):
    run_id: str
    showing: str
    shown: int
    matched: int


class Lessons(BaseModel):
    lessons: list[Lesson]
    next_cursor: str
    scan_truncated: bool = False
    mubit_lessons_guard: Guard


class Decision(BaseModel):
    lesson_id: str
    content: str
    action: str
    refused: str
    recurrence: int
    stored_scope: Scope
    target_scope: Scope


class Reflection(BaseModel):
    lessons: list[Lesson]
    summary: str
    confidence: float
    degraded: bool
    lessons_stored: int
    decisions: list[Decision]
    dropped: dict[str, int]


class Entry(BaseModel):
    id: str
    run_id: str
    entry_type: str
    content: str
    source: str
    created_at: str
    metadata_json: str
    item_id: str = ""


class Activity(BaseModel):
    entries: list[Entry]
    next_page_token: str
    total_visible: int


class Evidence(Entry):
    reference_id: str
    score: float


class Answer(BaseModel):
    final_answer: str
    confidence: float
    mode: str
    degraded: bool = False
    evidence: list[Evidence]


class Reinforced(Success):
    reinforcement_count: int
    updated_confidence: float
