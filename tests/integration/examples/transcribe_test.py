"""examples/transcribe against Hugging Face's Whisper, on speech that eSpeak NG makes."""

import json
import os
import re
import select
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
from programs import PROGRAMS, ProgramTest
from whisper_reference import RATE, SENTENCES, WINDOW, Reference, save_wav, speak

MODEL = Path(os.environ["NDFUSE_WHISPER"])
PEER = Reference(MODEL)
GREETING = speak(SENTENCES[0])
FIRST_TIMESTAMP = 50364  # <|0.00|>


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class TranscribeTest(ProgramTest):
    def save(self, sound: np.ndarray, rate: int = RATE) -> Path:
        return save_wav(self.folder / "speech.wav", sound, rate)

    def passages(self, path: Path) -> list[list[int]]:
        """Each is the samples that it covers, and then its tokens."""
        output, _ = self.run_program("transcribe_probe", MODEL, path)
        return [[int(word) for word in line.split()] for line in output.splitlines()]

    def test_logits_match(self) -> None:
        # Speech up to both ends shows how the first and the last frames are padded.
        sound = np.resize(GREETING[RATE // 4 :], WINDOW)
        self.run_program("transcribe_probe", MODEL, self.save(sound), "logits.npy")
        logits = np.load(self.folder / "logits.npy")
        np.testing.assert_allclose(logits, PEER.first_logits(sound), rtol=0, atol=1e-3)

    def test_tokens_match_in_a_detected_language(self) -> None:
        for sound in (GREETING, speak("Guten Morgen, wir fahren heute nach München.", voice="de")):
            self.assertEqual(self.passages(self.save(sound)), [[len(sound), *PEER.tokens(sound)]])

    def test_tokens_match_for_stereo_at_another_rate(self) -> None:
        sound = np.outer(speak(SENTENCES[0], 44_100), [0, 2]).astype(np.int16)
        [[samples, *tokens]] = self.passages(self.save(sound, 44_100))
        self.assertAlmostEqual(samples, len(GREETING), delta=2)
        self.assertEqual(tokens, PEER.tokens(GREETING, "en"))

    def test_prints_the_text_of_a_pipe_at_a_lower_rate(self) -> None:
        piped = self.save(speak(SENTENCES[0], 11_025), 11_025).read_bytes()
        output, _ = self.run_program("transcribe", MODEL, "/dev/stdin", "en", piped=piped)
        self.assertRegex(output, r"\AGood morning.*\n\Z")
        self.assertEqual(words(output), words(SENTENCES[0]))

    def test_prints_characters_of_several_bytes(self) -> None:
        path = self.save(speak("Спасибо, до свидания.", voice="ru"))
        self.assertRegex(self.run_program("transcribe", MODEL, path, "ru")[0], "[\u0430-\u044f]{4}")

    def test_a_long_file_goes_on_after_the_last_whole_phrase(self) -> None:
        sound = speak(" ".join(SENTENCES))
        [[used, *first], [rest, *second]] = self.passages(self.save(sound))
        self.assertEqual(first, PEER.tokens(sound[:WINDOW], "en", times=True)[: len(first)])
        self.assertEqual(used, (first[-1] - FIRST_TIMESTAMP) * RATE // 50)
        self.assertGreater(used, WINDOW * 3 // 4)
        self.assertEqual(used + rest, len(sound))
        self.assertEqual(second, PEER.tokens(sound[used:], "en"))

    def test_shows_progress(self) -> None:
        header = self.save(GREETING).read_bytes()[:40] + struct.pack("<I", 2**30)
        command = (PROGRAMS / "ndfuse_transcribe", MODEL, "/dev/stdin")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            assert process.stdin and process.stderr
            process.stdin.write(header)
            # Silence is fed until the program speaks up.
            for _ in range(100):
                process.stdin.write(bytes(2 * WINDOW))
                if select.select([process.stderr], [], [], 0.3)[0]:
                    break
            self.assertRegex(process.communicate()[1], rb"Transcribed \d+0 seconds")

    def test_says_nothing_for_silence_and_warns_of_a_file_cut_short(self) -> None:
        path = self.save(np.zeros(3 * WINDOW, np.int16))
        os.truncate(path, 5 * WINDOW)
        output, errors = self.run_program("transcribe", MODEL, path)
        self.assertEqual(output, "")
        self.assertIn("nothing is said", errors)
        self.assertIn("shorter than its header says", errors)

    def test_refuses_bad_sound(self) -> None:
        good = self.save(GREETING).read_bytes()
        floats = good[:20] + struct.pack("<HHIIHH", 3, 1, RATE, 4 * RATE, 4, 32) + good[36:44]
        for cause, content in (
            ("not sound in a known format", b"Good morning, this is text."),
            ("not sound in a known format", b""),
            ("cannot read 'bad.wav'", good[:30]),
            ("no samples", good[:44]),
            ("sample rate of 1 Hz", good[:24] + struct.pack("<I", 1) + good[28:]),
            ("not a number", floats + struct.pack("<2f", 0.5, np.nan)),
        ):
            (self.folder / "bad.wav").write_bytes(content)
            self.assert_refused(cause, "transcribe", MODEL, "bad.wav")
        self.assert_refused("No such file", "transcribe", MODEL, "absent.wav")
        self.assert_refused("is a folder", "transcribe", MODEL, ".")
        self.assert_refused("no language 'klingon'", "transcribe", MODEL, "speech.wav", "klingon")
        self.assert_refused("usage", "transcribe", MODEL, status=2)

    def test_refuses_other_models(self) -> None:
        path = self.save(GREETING)
        self.assert_refused("download.py", "transcribe", "absent", path)
        for name, key, value in (
            ("config.json", "model_type", "bert"),
            ("config.json", "encoder_layers", 0),
            ("generation_config.json", "is_multilingual", False),
            ("generation_config.json", "suppress_tokens", "none"),
        ):
            copy = self.folder / key.upper()
            shutil.copytree(MODEL, copy, ignore=shutil.ignore_patterns("*.safetensors"))
            (copy / "model.safetensors").symlink_to(MODEL / "model.safetensors")
            settings = json.loads((copy / name).read_bytes())
            (copy / name).write_text(json.dumps(settings | {key: value}))
            self.assert_refused(key, "transcribe", copy, path)
