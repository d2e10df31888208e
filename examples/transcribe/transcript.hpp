// Writes the text of a sound file to the standard output.
#pragma once

namespace transcribe {

// Each passage is a line, which is printed as soon as it is known. `folder` holds the model, and a
// null `language` is detected. Warnings and progress go to the standard error.
void print_transcript(const char* folder, const char* path, const char* language);

}  // namespace transcribe
