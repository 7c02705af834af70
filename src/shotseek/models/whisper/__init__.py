"""Speech recognition with OpenAI's Whisper, on CTranslate2."""
