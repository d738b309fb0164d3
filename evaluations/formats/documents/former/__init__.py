"""The text that release 0.1.0 took from a PDF or DOCX. Stored spans point into it, so it must never change."""
