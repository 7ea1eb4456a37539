"""The paper's method as it is printed: a suffix tree for each document, and every tree walked for each query."""

import math
from collections import Counter


class Node:
    def __init__(self, start, stop):
        self.start, self.stop = start, stop  # The edge that leads here.
        self.children, self.link, self.leaves = {}, None, 0


class SuffixTree:
    """Ukkonen's construction. Each node counts the leaves below it."""

    def __init__(self, text):
        self.text = text = [*text, None]
        self.root = node = Node(0, 0)
        length = waiting = 0
        for at, letter in enumerate(text):
            waiting += 1
            unlinked = None
            while waiting:
                first = text[at - length]
                child = node.children.get(first)
                if child and length >= child.stop - child.start:
                    node, length = child, length - (child.stop - child.start)
                    continue
                parent, is_there = node, child and text[child.start + length] == letter
                if child and not is_there:
                    parent = node.children[first] = Node(child.start, child.start + length)
                    child.start += length
                    parent.children[text[child.start]] = child
                if unlinked:
                    unlinked.link = parent
                unlinked = None if parent is node else parent
                if is_there:
                    length += 1
                    break
                parent.children[letter] = Node(at, len(text))
                waiting -= 1
                if node is self.root:
                    length = max(length - 1, 0)
                node = node.link or self.root
        self._count_leaves(self.root)

    def _count_leaves(self, node):
        node.leaves = sum(map(self._count_leaves, node.children.values())) or 1
        return node.leaves

    def count(self, string):
        node = self.root
        while string:
            node = node.children.get(string[0])
            edge = self.text[node.start : node.stop][: len(string)] if node else None
            if not node or edge != list(string[: len(edge)]):
                return 0
            string = string[len(edge) :]
        return node.leaves


def term_frequencies(tree, query, longest, power, idf=lambda string: 1):
    """tf(k, D) for each position k."""
    return [
        sum(
            tree.count(query[k : k + n]) * n**power * idf(query[k : k + n])
            for n in range(1, min(longest, len(query) - k) + 1)
        )
        for k in range(len(query))
    ]


def cosine(one, other):
    product = sum(a * b for a, b in zip(one, other, strict=True))
    return product and product / math.hypot(*one) / math.hypot(*other)


def similarities(texts, query, longest, power):
    trees = [SuffixTree(text) for text in texts]

    def idf(string):
        holders = sum(tree.count(string) > 0 for tree in trees)
        return holders and math.log(len(trees) / holders + 0.01)

    own = term_frequencies(SuffixTree(query), query, longest, power, idf)
    return [cosine(own, term_frequencies(tree, query, longest, power, idf)) for tree in trees]


def summed_vote(cosines, labels, count):
    scores = Counter()
    for similarity, label in sorted(zip(cosines, labels, strict=True), reverse=True)[:count]:
        scores[label] += similarity
    return [scores[label] for label in sorted(set(labels))]
