"""Mathematics that channels share. Nothing here knows of queries or storage."""
