package backend

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

func (p place) postgres() []part {
	conn := connection(p.setting("conn_str", "PG_CONN_STR"))
	value := func(name, variable string) string { return cmp.Or(conn[name], p.env[variable]) }
	return []part{
		{"database", cmp.Or(value("dbname", "PGDATABASE"), value("user", "PGUSER"))},
		{"schema", cmp.Or(p.setting("schema_name", "PG_SCHEMA_NAME"), "terraform_remote_state")},
		{"table", cmp.Or(p.setting("table_name", "PG_TABLE_NAME"), "states")},
		{"workspace", p.workspace},
		{"server", cmp.Or(value("host", "PGHOST"), "localhost") + ":" + cmp.Or(value("port", "PGPORT"), "5432")},
	}
}

var keyword = regexp.MustCompile(`(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s\\]|\\.)*))`)

// connection reads a connection string, which is a URL or a list of keywords and values.
func connection(text string) map[string]string {
	conn := map[string]string{}
	if address, err := url.Parse(text); err == nil && strings.HasPrefix(address.Scheme, "postgres") {
		conn["host"], conn["port"] = address.Hostname(), address.Port()
		conn["user"], conn["dbname"] = address.User.Username(), strings.TrimPrefix(address.Path, "/")
		for name, values := range address.Query() {
			conn[name] = values[0]
		}
		return conn
	}
	for _, match := range keyword.FindAllStringSubmatch(text, -1) {
		conn[match[1]] = match[2] + match[3]
	}
	return conn
}
