"""Reading what others wrote: files of answers, and eval tools' logs."""
