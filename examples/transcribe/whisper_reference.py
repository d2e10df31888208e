"""Whisper in PyTorch, as its users run it, and speech for the checks and the benchmark."""

import subprocess
import tempfile
import wave
from pathlib import Path

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

RATE = 16_000
WINDOW = 30 * RATE

SENTENCES = (
    "Good morning, and thank you for coming to the meeting.",
    "The weather will be cold tomorrow, so please bring a warm coat.",
    "My sister works in a hospital near the river.",
    "We are going to visit the museum on Saturday afternoon.",
    "The computer is on the table in the kitchen.",
    "Many people like to read a newspaper after breakfast.",
    "The children are playing football in the garden.",
    "Please remember to close the window before you leave.",
    "The government has announced a new plan for education.",
    "Thank you very much for listening to my story.",
)

Sound = NDArray[np.int16]


def speak(text: str, rate: int = RATE, voice: str = "en-us") -> Sound:
    """Speech by eSpeak NG. It ends at 7 kHz, above which resamplers differ in what they keep."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/speech.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", path, text], check=True)
        with wave.open(path) as file:
            sound = np.frombuffer(file.readframes(file.getnframes()), np.int16)
            seconds = len(sound) / file.getframerate()
    spectrum = np.fft.rfft(sound / 2, norm="forward")[: int(7000 * seconds)]
    return np.fft.irfft(spectrum, round(rate * seconds), norm="forward").round().astype(np.int16)


def save_wav(path: Path, sound: Sound, rate: int = RATE) -> Path:
    """The sound has shape (frames) or (frames, channels)."""
    with wave.open(str(path), "wb") as file:
        file.setnchannels(1 if sound.ndim == 1 else sound.shape[1])
        file.setsampwidth(2)
        file.setframerate(rate)
        file.writeframes(sound.tobytes())
    return path


class Reference:
    def __init__(self, folder: Path) -> None:
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
        bands = self.model.config.num_mel_bins
        self.extractor = transformers.WhisperFeatureExtractor(bands)  # type: ignore[no-untyped-call]

    def features(self, sound: Sound) -> torch.Tensor:
        samples = sound.astype(np.float32) / 2**15
        return torch.from_numpy(self.extractor(samples, sampling_rate=RATE).input_features[0])[None]

    @torch.inference_mode()
    def first_logits(self, sound: Sound) -> torch.Tensor:
        start = torch.tensor([[self.model.config.decoder_start_token_id]])
        logits: torch.Tensor = self.model(self.features(sound), decoder_input_ids=start).logits
        return logits[0, 0]

    @torch.inference_mode()
    def tokens(self, sound: Sound, language: str | None = None, times: bool = False) -> list[int]:
        """Those of one window, without the prompt and the end."""
        tokens = self.model.generate(
            self.features(sound),
            language=language,
            task="transcribe",
            return_timestamps=times,
            force_unique_generate_call=True,
        )[0].tolist()
        end = self.model.config.eos_token_id
        return [token for token in tokens[3 if times else 4 :] if token != end]
