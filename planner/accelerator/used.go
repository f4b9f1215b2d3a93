package accelerator

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// typeSet holds every name that may be a type in use.
type typeSet map[string]bool

// typesInUse takes the state's types, and every word of every module's files. Too many cost
// little, and no block that a later engine adds can be overlooked.
func typesInUse(run Run) (typeSet, error) {
	types := typeSet{}
	for _, name := range run.StateTypes {
		types[name] = true
	}
	dirs := []string{run.ModuleDir}
	for _, dir := range run.ModuleDirs {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(run.ModuleDir, dir)
		}
		dirs = append(dirs, dir)
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		if err := types.addModule(dir); err != nil {
			return nil, err
		}
	}
	return types, nil
}

func (t typeSet) addModule(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		ext := filepath.Ext(strings.TrimSuffix(entry.Name(), ".json"))
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || ext != ".tf" && ext != ".tofu" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		for word := range bytes.FieldsFuncSeq(content, endsWord) {
			if !t[string(word)] { // This look-up does not allocate.
				t[string(word)] = true
			}
		}
	}
	return nil
}

func endsWord(r rune) bool {
	return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}
