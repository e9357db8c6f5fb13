package objectstore

// Mark returns an error that reads as err and is also class, which is one of
// this package's errors.
func Mark(err, class error) error { return marked{err, class} }

type marked struct {
	error
	class error
}

func (m marked) Unwrap() []error { return []error{m.error, m.class} }
