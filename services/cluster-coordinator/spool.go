package coordinator

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/synvault/synvault/pkg/events"
)

// spool is a folder for the files of one backup or restore.
type spool string

func (c *Coordinator) spools() string { return filepath.Join(c.Dir, "spool") }

func (c *Coordinator) spool(name string) spool { return spool(filepath.Join(c.spools(), name)) }

// withSpool runs work with a folder that is gone afterwards.
func (c *Coordinator) withSpool(work func(spool) error) error {
	s := c.spool(string(events.NewTaskID()))
	if err := s.create(); err != nil {
		return err
	}
	defer func() {
		if err := s.remove(); err != nil {
			c.Logger.Warn("could not remove a spool", "error", err)
		}
	}()
	return work(s)
}

func (s spool) create() error { return errors.Join(s.remove(), os.MkdirAll(string(s), 0o700)) }

func (s spool) remove() error { return os.RemoveAll(string(s)) }

func (s spool) image(id int) string { return filepath.Join(string(s), fmt.Sprintf("%d.db", id)) }

func (s spool) zipped(id int) string { return s.image(id) + ".gz" }
