"""Hand hits to other programs: a spreadsheet, an editing system, or the eye."""
