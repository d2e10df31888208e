"""examples/embed against Hugging Face's tokeniser and PyTorch."""

import json
import random
import shutil
import subprocess
import sys
import time
import unicodedata
from pathlib import Path

import numpy as np
from programs import MODEL, PROGRAMS, ProgramTest
from reference import Reference

SAMPLE = Path(__file__).parents[3] / "examples" / "embed" / "sentences.txt"
SENTENCES = SAMPLE.read_text(encoding="utf-8").splitlines()
PEER = Reference(MODEL)


class EmbedTest(ProgramTest):
    def write(self, lines: list[str]) -> str:
        (self.folder / "lines.txt").write_bytes("\n".join(lines).encode() + b"\n")
        return "lines.txt"

    def search(self, content: bytes, *arguments: object) -> str:
        (self.folder / "text.txt").write_bytes(content)
        return self.run_program("embed", MODEL, "text.txt", *arguments)[0]

    def assert_same_tokens(self, lines: list[str]) -> None:
        output, _ = self.run_program("embed_probe", MODEL, self.write(lines))
        ours = [[int(word) for word in line.split()] for line in output.splitlines()]
        rows = zip(lines, ours, PEER.tokens(lines), strict=True)
        self.assertEqual([ascii(line) for line, got, wanted in rows if got != wanted][:10], [])

    def test_tokens_of_awkward_text(self) -> None:
        awkward = ["", " \t", "İSTANBUL ΟΔΟΣ Straße ǅ ﬁn", "e\u0301 한국어 soft\u00adhyphen"]
        awkward += [
            "a[MASK]b [mask] [[SEP]] [UNK",
            "a" * 100,
            "a" * 101,
            "é" * 100,
            "x\u0301" * 100,
        ]
        awkward += ["word " * count for count in (253, 254, 255)] + ["unaffordability " * 200]
        generator = random.Random(0)
        parts = [*"".join(SENTENCES), *awkward[2:5], "[CLS]", "##", "\u200b", "\u00a0", "\x0c"]
        mixed = ["".join(generator.choices(parts, k=generator.randrange(60))) for _ in range(2000)]
        self.assert_same_tokens(SENTENCES + awkward + mixed)

    def test_tokens_of_each_character(self) -> None:
        """Hugging Face's tables are older than utf8proc's. They agree on the characters that are as
        Unicode 3.2 had them, and on all later letters, numbers and symbols."""

        def is_settled(character: str) -> bool:
            old, new = unicodedata.ucd_3_2_0.category(character), unicodedata.category(character)
            known = old == new or (old == "Cn" and new[0] in "LNS")
            return known and new not in {"Cn", "Cs"} and character not in "\0\n\r"

        characters = list(filter(is_settled, map(chr, range(sys.maxunicode + 1))))
        self.assertGreater(len(characters), 250_000)
        words = [f"a{character}b" for character in characters]
        self.assert_same_tokens([" ".join(words[at : at + 25]) for at in range(0, len(words), 25)])

    def test_embeddings(self) -> None:
        longest = " ".join(SENTENCES)
        for lines in (SENTENCES, ["Yes."], [longest, "", SENTENCES[3]]):
            self.run_program("embed_probe", MODEL, self.write(lines), "result.npy")
            result = np.load(self.folder / "result.npy")
            expected = PEER.encode(PEER.batch(lines)).numpy()
            np.testing.assert_allclose(result, expected, rtol=0, atol=1e-4, strict=True)
            print(f"{result.shape}: {abs(result - expected).max():.1e} from PyTorch at most")

    def test_search_across_chunks(self) -> None:
        # Over 4 MiB of spaces puts the sentences in two chunks, and the long line in a batch apart.
        filler = " ".join(SENTENCES[:3] * 9)
        lines = [*SENTENCES[:16], "", *["tea" + " " * 10**6] * 5, filler, *SENTENCES[16:]]
        query = "How do I bake bread?"
        output, errors = self.run_program("embed", MODEL, self.write(lines), query, 1000)
        self.assertIn("only the first 256 tokens count: 1\n", errors)

        vectors = {}
        for text in {query, *lines}:
            vectors[text] = PEER.encode(PEER.batch([text]))[0].numpy()
        rows = [line.split("\t") for line in output.splitlines()]
        self.assertEqual(len({number for _, number, _ in rows}), len(lines) - 1)
        self.assertEqual(rows, sorted(rows, key=lambda row: -float(row[0])))
        for score, number, text in rows:
            self.assertEqual(text, lines[int(number) - 1])
            self.assertAlmostEqual(float(score), vectors[text] @ vectors[query], delta=1e-4)

        best, _ = self.run_program("embed", MODEL, "lines.txt", query, 2)
        self.assertEqual(best.splitlines(), output.splitlines()[:2])
        self.assertIn("dough", best)

    def test_files_as_they_are_saved(self) -> None:
        clean = "\n".join([*SENTENCES[:4], ""]).encode()
        expected = self.search(clean, "dessert")
        self.assertEqual(len(expected.splitlines()), 4)
        for content in (
            b"\xef\xbb\xbf" + clean,
            clean.replace(b"\n", b"\r\n"),
            clean.replace(b"\n", b"\r"),
            clean.rstrip(),
            clean + b"\n \t\n\x1a",
        ):
            self.assertEqual(self.search(content, "dessert"), expected)
        piped, _ = self.run_program("embed", MODEL, "/dev/stdin", "dessert", piped=clean)
        self.assertEqual(piped, expected)

    def test_progress_on_a_slow_file(self) -> None:
        command = (PROGRAMS / "ndfuse_embed", MODEL, "/dev/stdin", "tea")
        pipes = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipes, stdout=pipes, stderr=pipes) as search:
            assert search.stdin
            # It is more than a pipe holds, so the search has begun when the write ends.
            search.stdin.write(b"tea" + b" " * 500_000)
            time.sleep(1.1)
            output, errors = search.communicate(b"\ncoffee\n")
        self.assertEqual(errors, b"Searched 2 lines\n")
        self.assertTrue(output.startswith(b"1.0000\t1\ttea"))

    def test_memory_does_not_grow_with_the_file(self) -> None:
        line = "word" + " " * 200_000
        peaks = [
            self.peak_megabytes("embed", MODEL, self.write([line] * count), "word")
            for count in (45, 145)
        ]
        self.assertLess(peaks[1] - peaks[0], 8)

    def test_refuses_bad_text(self) -> None:
        for cause, content in (
            ("line 2 of 'text.txt' is not UTF-8", "tea\ncafé\n".encode("latin-1")),
            ("it is UTF-16", "tea\n".encode("utf-16")),
            ("line 2 of 'text.txt' has a zero byte", b"tea\na\0b"),
            ("longer than the limit of 1 MiB", b"a" * (2**20 + 1)),
            ("no text", b"\n \n"),
        ):
            (self.folder / "text.txt").write_bytes(content)
            self.assert_refused(cause, "embed", MODEL, "text.txt", "tea")
        self.assert_refused("cannot open 'absent.txt'", "embed", MODEL, "absent.txt", "tea")
        self.assert_refused("is a folder", "embed", MODEL, ".", "tea")
        self.assert_refused("not blank", "embed", MODEL, SAMPLE, " ")
        self.assert_refused("usage", "embed", MODEL, SAMPLE, "two", "words", status=2)

    def test_refuses_other_models(self) -> None:
        self.assert_refused("download.py", "embed", "absent", SAMPLE, "tea")
        for name, key, value in (
            ("config.json", "hidden_act", "relu"),
            ("config.json", "num_hidden_layers", 0),
            ("tokenizer_config.json", "do_lower_case", False),
            ("tokenizer_config.json", "strip_accents", False),
            ("1_Pooling/config.json", "pooling_mode_mean_tokens", False),
            ("1_Pooling/config.json", "pooling_mode_max_tokens", True),
            ("1_Pooling/config.json", "pooling_mode", "cls"),
            ("modules.json", "Dense", {"type": "sentence_transformers.models.Dense"}),
        ):
            copy = self.folder / key.upper()
            shutil.copytree(MODEL, copy, ignore=shutil.ignore_patterns("*.safetensors"))
            (copy / "model.safetensors").symlink_to(MODEL / "model.safetensors")
            settings = json.loads((copy / name).read_bytes())
            changed = [*settings, value] if name == "modules.json" else settings | {key: value}
            (copy / name).write_text(json.dumps(changed))
            self.assert_refused(key, "embed", copy, SAMPLE, "tea")
