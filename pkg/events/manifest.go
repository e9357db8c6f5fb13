package events

import "time"

// ManifestVersion is the version of [Manifest] that this package describes.
const ManifestVersion = 1

// Encoding is what is done to a stream on its way into a repository.
type Encoding struct {
	// Compressed streams are zstd.
	Compressed bool `json:"compressed,omitempty"`
	// Recipients are the age public keys that streams are encrypted to.
	Recipients []string `json:"recipients,omitempty"`
}

// Encrypted reports whether reading a stream takes a private key.
func (e Encoding) Encrypted() bool { return len(e.Recipients) > 0 }

// Suffix returns the ending that the encoding adds to a file's name.
func (e Encoding) Suffix() string {
	suffix := ""
	if e.Compressed {
		suffix += ".zst"
	}
	if e.Encrypted() {
		suffix += ".age"
	}
	return suffix
}

// Stored describes a stream as it lies in a repository. A source leaves it empty.
type Stored struct {
	// File is relative to the run's folder.
	File string `json:"file,omitempty"`
	// Bytes and SHA256 are of the stored bytes, PlainBytes of what the source wrote.
	Bytes      int64   `json:"bytes"`
	SHA256     string  `json:"sha256,omitempty"`
	PlainBytes int64   `json:"plain_bytes"`
	Pieces     []Piece `json:"pieces,omitempty"`
}

// Piece is one object of a stream. A long stream has several, to be joined in order.
type Piece struct {
	File    string `json:"file"`
	Bytes   int64  `json:"bytes"`
	Version string `json:"version_id,omitempty"`
}

// Manifest is manifest.json: a restore point's commit marker and all that is
// needed to restore it.
type Manifest struct {
	Version      int            `json:"version"`
	RunID        TaskID         `json:"run_id"`
	JobID        JobID          `json:"job_id"`
	Installation InstallationID `json:"installation_id"`
	// Sequence orders a job's points, whatever the clock did.
	Sequence    int64      `json:"sequence"`
	Source      Source     `json:"source"`
	BackupType  BackupType `json:"backup_type"`
	ChainParent TaskID     `json:"chain_parent_run_id"`
	StartedAt   time.Time  `json:"started_at"`
	FinishedAt  time.Time  `json:"finished_at"`
	Encoding    Encoding   `json:"encoding"`
	TotalBytes  int64      `json:"total_bytes"`
	Snapshot
}

// Point returns what the catalog keeps of a manifest.
func (m Manifest) Point() Point {
	return Point{
		ID:                   m.RunID,
		JobID:                m.JobID,
		Sequence:             m.Sequence,
		Source:               m.Source,
		BackupType:           m.BackupType,
		ChainParent:          m.ChainParent,
		CreatedAt:            m.TakenAt,
		Quiesced:             m.Quiesced,
		QuiesceSkippedReason: m.QuiesceSkippedReason,
	}
}
