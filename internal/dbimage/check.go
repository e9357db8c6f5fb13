package dbimage

import (
	"context"
	"fmt"
	"strings"
)

// Depth says how much of an image [Check] looks at.
type Depth string

const (
	// Pages checks the structure of every page and row, in linear time.
	Pages Depth = "quick_check"
	// Indexes also checks that every index agrees with its table.
	Indexes Depth = "integrity_check"
)

// Check fails with [ErrDamaged] unless SQLite finds the image sound.
func Check(ctx context.Context, path string, depth Depth) error {
	return With(path, func(db DB) error {
		// A row that breaks a CHECK is the application's affair, not damage.
		findings, err := db.Column(ctx, "PRAGMA ignore_check_constraints = on; PRAGMA "+string(depth)+"(1)")
		if err != nil {
			return err
		}
		if verdict := strings.Join(findings, " "); verdict != "ok" {
			return fmt.Errorf("%w: %s", ErrDamaged, strings.TrimPrefix(verdict, "*** in database main ***\n"))
		}
		return nil
	})
}
