"""Model-labelled Chinese entities, since no corpus at hand labels any.

jieba's tagger marks people, places and organisations. The brands below (model-written) add the
names that it reads as plain nouns. They only make training data: serving has no word list.
"""

from dataclasses import replace
from functools import cache

import jieba.posseg
import regex

from moodtide.training.corpora.example import NEUTRAL, Example, Span

BRANDS = """
    华为 三星 索尼 佳能 尼康 戴尔 惠普 华硕 魅族 中兴 诺基亚 松下
    海尔 格力 海信 大疆 特斯拉 比亚迪 宝马 奔驰 奥迪 丰田 本田 福特
    别克 蔚来 沃尔沃 淘宝 天猫 京东 拼多多 美团 支付宝 微信 腾讯 百度
    网易 新浪 抖音 快手 优酷 爱奇艺 知乎 携程 顺丰 圆通 申通 韵达
    星巴克 瑞幸 麦当劳 肯德基 必胜客 海底捞 喜茶 蒙牛 伊利 茅台 可口可乐 耐克
    阿迪达斯 李宁 安踏 优衣库 宜家 沃尔玛 万达 苏宁 国航 东航 南航 联通
    招商银行 工商银行 微软 谷歌 亚马逊 任天堂 迪士尼 欧莱雅 香奈儿 iPhone iPad OPPO
    vivo Switch Kindle
""".split()  # noqa: SIM905
# Also ordinary words, so they are marked only where training itself writes them.
AMBIGUOUS_BRANDS = ["小米", "苹果", "联想", "荣耀", "大众", "吉利", "长城", "美的", "滴滴", "一加"]
_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡杜叶程苏魏吕丁沈姚卢"
    "姜崔钟谭陆汪范廖贾韦邹孟秦邱薛闫雷侯陶黎贺顾郝龚邵"
)
_BRAND = regex.compile("|".join(BRANDS))


def with_names(example: Example) -> Example:
    """Add entity spans. Doubtful words are marked so that they count neither way."""
    text = example.text
    spans = [Span(*found.span(), "entity", example.sentiment) for found in _BRAND.finditer(text)]
    spans += [Span(*found.span(), None, None) for found in regex.finditer(r"@[\w-]+", text)]
    start = 0
    for word, tag in _tagged(text):
        end = start + len(word)
        if not any(span.start < end and start < span.end for span in spans):
            known = jieba.get_FREQ(word, 0)
            if tag == "nr" and len(word) == 3 and word[0] in _SURNAMES:
                spans.append(Span(start, end, "entity", example.sentiment))
            elif len(word) > 1 and (
                tag == "nt" or (tag == "ns" and known > 150 and _is_place(word))
            ):
                spans.append(Span(start, end, "entity", NEUTRAL))
            elif tag.startswith(("nr", "ns", "nz", "eng", "j")) or word in AMBIGUOUS_BRANDS:
                spans.append(Span(start, end, None, None))
        start = end
    return replace(example, spans=tuple(spans), exhaustive="entity")


@cache  # a post is read several times, and this takes a millisecond
def _tagged(text: str) -> list[tuple[str, str]]:
    return [(word, tag) for word, tag in jieba.posseg.cut(text)]


def _is_place(word: str) -> bool:
    """jieba tags many common nouns as places; a true one also has a form like 北京市 or 法国人."""
    return (word[-1] in "国省市县州" and word not in ("城市", "上市", "外国")) or any(
        jieba.get_FREQ(word + ending, 0) > 2 for ending in ("市", "省", "政府", "队")
    )
