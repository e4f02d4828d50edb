-- Format version 3.

-- The member that completed a task, which says who passed a gate once the transcripts are gone.
ALTER TABLE tasks ADD COLUMN completed_by TEXT;
