import copy
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moodtide.schemas.events import AccountChange, Deletion, Event, Skipped
from moodtide.schemas.post import Post
from moodtide.stream.columns import Layout
from moodtide.stream.platforms import events_of
from tests.stream.payloads import DID, SEEN, account, jetstream, status, streamed
from tests.stream.readers.reading import read

AT, PHOTO = "2027-01-02T10:00:00Z", "https://img.example/a.jpg"
TWEET = {"id": "11", "text": "RT @bob: A…", "created_at": AT, "author_id": "5", "lang": "en"}
ORIGINAL = {"id": "10", "text": "A…", "note_tweet": {"text": "A &amp; B"}}
ON_X = Post(
    **{
        "platform": "x",
        "id": "11",
        "created_at": AT,
        "author": "ann",
        "author_id": "5",
        "lang": "en",
    },
    **{"text": "A & B", "images": [PHOTO], "repost": True, "url": "https://x.com/ann/status/11"},
)
X_STREAM = {
    "data": TWEET | {"referenced_tweets": [{"type": "retweeted", "id": "10"}]},
    "includes": {
        "users": [{"id": "5", "username": "ann"}],
        "tweets": [ORIGINAL | {"attachments": {"media_keys": ["k"]}}],
        "media": [{"media_key": "k", "type": "video", "preview_image_url": PHOTO}],
    },
}
BLUE = f"at://{DID}/app.bsky.feed.post/r0"
EMBED = {"media": {"images": [{"image": {"ref": {"$link": "baf"}}}]}}
ON_BLUESKY = Post(
    **{
        "platform": "bluesky",
        "id": BLUE,
        "created_at": AT,
        "author": DID,
        "lang": "en",
        "text": "Nice",
    },
    images=[f"https://cdn.bsky.app/img/feed_thumbnail/plain/{DID}/baf@jpeg"],
    url=f"https://bsky.app/profile/{DID}/post/r0",
)
TOOT = status(
    1,
    '<p>a &lt;b&gt;<br><a href="x">#<span>Tag</span></a></p><p>:cat:</p>',
    spoiler_text="CW",
    media_attachments=[{"type": "image", "preview_url": PHOTO}, {"type": "audio", "url": PHOTO}],
    emojis=[{"shortcode": "cat", "static_url": PHOTO}],
)
AS_TOOTED = Post(
    **{
        "platform": "mastodon",
        "id": "1",
        "created_at": AT,
        "author": "ann@m.example",
        "url": TOOT["url"],
    },
    **{"text": "CW\na <b>\n#Tag\n:cat:", "images": [PHOTO], "custom_emoji": {"cat": PHOTO}},
)
ON_WEIBO = Post(
    **{"platform": "weibo", "id": "4999", "created_at": AT, "author": "小明", "repost": True},
    **{
        "text": "好[哈哈]//@小红:差",
        "images": [PHOTO] * 2,
        "url": "https://m.weibo.cn/detail/4999",
    },
)
WEIBO = {
    **{"id": 4999, "created_at": "2027-01-02", "full_created_at": "2027-01-02 18:00:00"},
    **{"text": '好<span><img alt="[哈哈]" src="a"></span>', "pics": f"{PHOTO},{PHOTO}"},
    "retweet": {"screen_name": "小红", "text": "差"},
}
CASES = {
    "X stream": (X_STREAM, ON_X),
    "X in its new spelling": (
        json.loads(json.dumps(X_STREAM).replace('tweet"', 'post"').replace('tweets"', 'posts"')),
        ON_X,
    ),
    "X search page": (X_STREAM | {"data": [X_STREAM["data"]], "meta": {}}, ON_X),
    "twarc": (
        TWEET
        | {"author": {"id": "5", "username": "ann"}}
        | {
            "referenced_tweets": [
                ORIGINAL | {"type": "retweeted", "attachments": {"media": [{"url": PHOTO}]}}
            ]
        },
        ON_X,
    ),
    "Twitter": (
        {
            **{"id": 11.0, "id_str": "11", "text": "RT", "lang": "en"},
            **{
                "created_at": "Sat Jan 02 10:00:00 +0000 2027",
                "user": {"id_str": "5", "screen_name": "ann"},
            },
            "retweeted_status": {
                "text": "A…",
                "extended_tweet": {
                    "full_text": "A &amp; B",
                    "extended_entities": {"media": [{"media_url_https": PHOTO}]},
                },
            },
        },
        ON_X,
    ),
    "X deletion": ({"data": {"delete": {"tweet": {"id": "11"}}}}, Deletion(platform="x", id="11")),
    "Twitter deletion": ({"delete": {"status": {"id_str": "11"}}}, Deletion(platform="x", id="11")),
    "X account": (
        {"data": {"user_delete": {"user": {"id": "5"}, "event_at": AT}}},
        AccountChange(platform="x", author="5", deleted=True, created_at=AT),
    ),
    "X error": ({"errors": [{"title": "operational-disconnect"}]}, Skipped()),
    "X empty page": ({"meta": {"result_count": 0}}, Skipped()),
    "Twitter limit": ({"limit": {"track": 3}}, Skipped()),
    "Jetstream 1": (jetstream(0, embed=EMBED, langs=["en"]), ON_BLUESKY),
    "Jetstream 2": (jetstream(0, v2=True, embed=EMBED["media"], langs=["en"]), ON_BLUESKY),
    "a wrong clock": (
        jetstream(0, embed=EMBED, langs=["en"], createdAt="2011-01-01T00:00:00Z"),
        ON_BLUESKY,
    ),
    "Bluesky deletion": (jetstream(0, "delete", v2=True), Deletion(platform="bluesky", id=BLUE)),
    "Bluesky account": (
        account(False),
        AccountChange(platform="bluesky", author=DID, deleted=True, created_at=AT),
    ),
    "Bluesky like": (jetstream(0) | {"commit": {"collection": "app.bsky.feed.like"}}, Skipped()),
    "Mastodon": (TOOT, AS_TOOTED),
    "Mastodon event": (streamed("update", TOOT), AS_TOOTED),
    "Mastodon boost": (
        status(2, "", reblog=TOOT),
        AS_TOOTED.model_copy(update={"id": "2", "repost": True}),
    ),
    "Mastodon deletion": (streamed("delete", "1"), Deletion(platform="mastodon", id="1")),
    "Mastodon follow": (streamed("notification", {"type": "follow"}), Skipped()),
    "weibo-crawler": ({"user": {"screen_name": "小明"}, "weibo": [WEIBO]}, ON_WEIBO),
    "MediaCrawler": (
        {"note_id": "4999", "content": ON_WEIBO.text, "nickname": "小明", "create_time": 1}
        | {"create_date_time": "2027-01-02 18:00:00+08:00"},
        ON_WEIBO.model_copy(update={"images": []}),
    ),
    "our own deletion": ({"id": 7, "deleted": True}, Deletion(id="7")),
    "a guess that is wrong": (
        {"id": "7", "text": "a", "user": {"name": "b"}, "time": "3 min", "deleted": True},
        Post(id="7", text="a"),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_payload_in_a_line_in_an_array_or_laid_out(case):
    payload, event = CASES[case]
    for text in json.dumps(payload), json.dumps([payload]), json.dumps(payload, indent=2):
        assert read(text.encode()) == [event]


@pytest.mark.parametrize(
    "table",
    [
        f"id,bid,正文,原始图片url,日期,完整日期,用户昵称,是否原创,源用户昵称,源微博正文\n"
        f'4999\t,a,好[哈哈],"{PHOTO},{PHOTO}",2027-01-02,2027/1/2 18:00,小明,False,小红,差',
        f"id,用户昵称,微博正文,发布时间,微博图片url,retweet_id\n"
        f'4999,小明,好[哈哈]//@小红:差,2027-01-02 18:00,"{PHOTO},{PHOTO}",1',
    ],
)
def test_weibo_tables(table):
    assert read(table.encode("utf-8-sig")) == read(table.encode("gb18030"), "a.csv") == [ON_WEIBO]


def test_keep_alives_are_counted():
    assert read(json.dumps(X_STREAM).encode() + b"\r\n\r\n") == [ON_X, Skipped()]
    saved = f":thump\nevent: update\ndata: {json.dumps(TOOT)}\n\nevent: delete\ndata: 1\n\n"
    assert read(saved.encode()) == [Skipped(), AS_TOOTED, Deletion(platform="mastodon", id="1")]


def test_an_edit_on_x_keeps_the_first_id_and_time():
    first, second = (str((1000 * at - 1288834974657) << 22) for at in (SEEN, SEEN + 60))
    edit = {"id": second, "text": "a", "edit_history_tweet_ids": [first, second]}
    (post,) = events_of({"data": edit}, Layout())
    assert (post.id, post.aliases) == (first, [second])
    assert post.edited_at > post.created_at == datetime.fromtimestamp(SEEN, UTC)


@settings(max_examples=600)
@given(st.sampled_from(list(CASES)), st.data())
def test_no_damage_to_a_payload_crashes_its_reader(case, data):
    node = payload = copy.deepcopy(CASES[case][0])
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.booleans())):
            break
        node = node[key]
    node[key] = data.draw(
        st.sampled_from([None, "", "\ud800", 10**30, -1.5, True, [], [[]], {}, [{}]])
    )
    if data.draw(st.booleans()):
        del node[key]
    events = read(json.dumps(payload).encode(), "a.jsonl")
    assert events
    assert all(isinstance(event, Event) for event in events)
