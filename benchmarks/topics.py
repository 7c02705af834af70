"""Label web clips by topic, from words in their captions. The labels are model-labelled.

    python benchmarks/topics.py LABELS... > topics.csv

Each LABELS has the columns path,text. A clip is kept if its captions name just one topic.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from shotseek.evaluation.labels import read_labels

TOPICS = {
    "cooking": r"cook\w*|kitchen|food|recipe|slic\w+|dish|ingredients?",
    "cars": r"cars?|vehicles?|truck|driving",
    "cartoons": r"cartoons?|animat\w+",
    "games": r"video ?game|minecraft|gameplay",
    "singing": r"sing\w*|song|band|guitar",
    "sport": r"basketball|football|soccer|tennis|wrestl\w+|baseball",
    "animals": r"dogs?|cats?|puppy|kitten|animals?|horses?|panda",
    "news": r"news|reporter|anchor",
}
MOST = 14


def main(files):
    topics, clips = defaultdict(set), defaultdict(list)
    for item in (item for file in files for item in read_labels(Path(file).resolve())):
        topics[item.path] |= {name for name, words in TOPICS.items() if re.search(rf"\b({words})\b", item.text.lower())}
    for path, named in topics.items():
        if len(named) == 1:
            clips[named.pop()].append(path)
    print("path,label")
    for name, paths in clips.items():
        print(*(f"{path},{name}" for path in paths[:MOST]), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
