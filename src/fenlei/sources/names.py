"""The usual names of columns. Within each role, a name of an earlier group beats one of a later group."""

import re
import unicodedata

TEXT = (
    {"text", "文本"},
    {"content", "contents", "body", "fulltext", "texts", "正文", "内容", "內容", "文本内容", "新闻内容", "全文"},
    {"sentence", "review", "comment", "message", "document", "article", "tweet", "query", "question", "utterance"}
    | {"reviewtext", "commenttext", "句子", "评论", "评论内容", "留言", "留言内容", "文章", "问题", "消息", "短信"},
    {"description", "abstract", "summary", "描述", "摘要", "简介"},
)
TITLE = ({"title", "headline", "标题", "標題", "题目", "新闻标题"}, {"subject", "主题"})
LABEL = (
    {"label", "labels", "标签", "標籤"},
    {"category", "categories", "class", "classes", "类别", "分类", "類別", "分類", "类目"},
    {"topic", "topics", "intent", "sentiment", "target", "tag", "tags", "cat", "栏目", "意图", "情感"},
)
# Not "index" or 序号: such a column only counts the rows.
ID = ({"id"}, {"docid", "documentid", "uuid", "guid", "编号", "編號"})
ROLES = (TEXT, TITLE, LABEL, ID)

_ROLE_OF = {name: number for number, role in enumerate(ROLES) for group in role for name in group}


def plain(name: str) -> str:
    """A name without its letter case, width, blanks and joiners."""
    return re.sub(r"[\s_\-:*\"\ufeff]+", "", unicodedata.normalize("NFKC", name)).casefold()


def role_of(name: str) -> int | None:
    return _ROLE_OF.get(plain(name)) if len(name) < 40 else None


def named(role: tuple[set[str], ...], names: list[str]) -> list[str]:
    """Those of `names` that suit the role best."""
    return next(filter(None, ([name for name in names if plain(name) in group] for group in role)), [])
