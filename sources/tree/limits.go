package tree

import "fmt"

// Git stores a repeated directory once, so a few objects can stand for a tree that no walk would finish.
const (
	maxFiles   = 5_000_000
	maxFolders = 500_000
	maxDepth   = 200
)

// CheckDepth refuses a directory that lies too deep.
func CheckDepth(depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("directories are nested deeper than the limit of %d", maxDepth)
	}
	return nil
}

// CheckLimits refuses a directory that holds too much.
func (d *Dir) CheckLimits() error {
	switch {
	case d.Files > maxFiles:
		return fmt.Errorf("it holds more than the limit of %d files", maxFiles)
	case d.folders > maxFolders:
		return fmt.Errorf("it holds more than the limit of %d directories", maxFolders)
	}
	return CheckDepth(d.height)
}
