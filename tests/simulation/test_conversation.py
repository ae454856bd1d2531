from socinf_incremental.times import DAY, HOUR, to_ms
from socinf_stream.simulation import START, Conversation

END = START + 9 * DAY


def test_the_seed_decides_the_events_and_the_steps_do_not():
    whole = Conversation(seed=3, residents=30).until(END)
    stepped = Conversation(seed=3, residents=30)
    assert [event for time in range(START, END + 1, HOUR) for event in stepped.until(time)] == whole
    assert Conversation(seed=4, residents=30).until(END) != whole


def test_events_are_in_order_and_answer_what_was_said():
    events = Conversation(residents=30).until(END)
    times = [to_ms(event.time) for event in events]
    assert times == sorted(times) and times[-1] <= END
    authors = {}
    for event in events:
        if event.target_id:
            assert authors[event.target_id] == (event.target_user or event.user)
        authors[event.id] = event.user


def test_each_chapter_brings_a_new_story():
    texts = " ".join(event.text or "" for event in Conversation(residents=30).until(START + 12 * DAY))
    assert texts.index("#outage") < texts.index("#flood") < texts.index("#otters")
