package module

import "driftless/internal/hclfile"

// PathsInText finds the literal paths that climb with ../ in a value or a shell command.
func PathsInText(text string) []string {
	var m Module
	m.scanText(text)
	return m.ParentPaths
}

// PathsInValues does the same for every value of a variable file. One that does not parse has
// none: the engine says what is wrong with it.
func PathsInValues(name string, content []byte) []string {
	var m Module
	if content = hclfile.CleanLines(content); !worthScanning(content) {
		return nil
	}
	if file, err := hclfile.ParseCode(name, content); err == nil {
		m.scan(file)
	}
	m.sort()
	return m.ParentPaths
}
