package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file reads plans whose steps are the rows of tables.

var (
	tableRule = regexp.MustCompile(`^[ \t]*\|?([ \t]*:?-+:?[ \t]*\|)+([ \t]*:?-+:?)?[ \t]*$`)
	// tableCell matches up to the next bar that is neither escaped nor in inline code.
	tableCell = regexp.MustCompile("(?:\\\\.|`[^`]*`|[^|])*")
	taskID    = regexp.MustCompile(`^[A-Za-z]{0,8}[-# ]?\d[\w.-]*$`)
)

// table is a table of tasks.
type table struct {
	span
	section *section
	columns []string
	rows    []span
}

func cellsOf(row string) []string {
	cells := tableCell.FindAllString(strings.TrimPrefix(strings.TrimSpace(row), "|"), -1)
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.ReplaceAll(cell, `\|`, "|"))
	}
	return cells
}

// taskTables returns the tables that list tasks.
func (o *outline) taskTables() []table {
	var tables []table
	for _, s := range o.sections {
		for _, block := range s.prose {
			if t, ok := o.tableIn(block, s); ok && o.listsTasks(t) {
				tables = append(tables, t)
			}
		}
	}
	return tables
}

func (o *outline) tableIn(block span, s *section) (table, bool) {
	t := table{span: block, section: s}
	if start := strings.TrimSpace(o.restOfLine(block.from)); fenceLine.MatchString(start) ||
		strings.HasPrefix(start, keyComment) {
		return t, false
	}
	var previous span
	for from := block.from; from < block.to; from = previous.to + 1 {
		line := o.restOfLine(from)
		switch {
		case t.columns == nil && tableRule.MatchString(line):
			t.from = previous.from
			t.columns = cellsOf(strings.ReplaceAll(o.raw(previous), "*", ""))
		case t.columns != nil && strings.Contains(line, "|") && strings.ContainsFunc(line, isLetterOrDigit):
			t.rows = append(t.rows, span{from, from + len(line)})
			t.to = from + len(line)
		}
		previous = span{from, from + len(line)}
	}
	return t, len(t.rows) > 0
}

// listsTasks reports whether a table's rows have a title, and something says that they are work:
// a column such as "Task", the heading, or both an id and a status.
func (o *outline) listsTasks(t table) bool {
	row := t.record(o.raw(t.rows[0]), 0)
	if row.get(titleFields...) == nil || o.isCriteria(t.section) || o.isNotes(t.section) {
		return false
	}
	hasID := row.get(idFields...) != nil
	isNamed := slices.ContainsFunc(t.columns, func(column string) bool {
		return isOneOf(column, taskWords) && isOneOf(column, titleFields)
	})
	return isNamed || hasID && (hasStatus(row) || o.isUnder(t.section, workHeading))
}

// record returns a row with its columns' names. A first column that holds an id is named so.
func (t table) record(row string, line int) *node {
	record := &node{line: line}
	cells := cellsOf(row)
	for i, column := range t.columns[:min(len(t.columns), len(cells))] {
		value := &node{line: line, scalar: cells[i]}
		bare := strings.Trim(cells[i], "*`")
		if i == 0 && taskID.MatchString(bare) || isOneOf(column, idFields) {
			column, value.scalar = "id", strings.TrimSuffix(bare, ".")
		}
		record.keys = append(record.keys, column)
		record.values = append(record.values, value)
	}
	return record
}

// tableSteps makes a step of each row. A row waits for those above it, so only its other dependencies matter.
func (r *reader) tableSteps(o *outline) ([]*stepSource, error) {
	var sources []*stepSource
	isRow := map[string]bool{}
	for _, t := range o.taskTables() {
		s := t.section
		i := slices.IndexFunc(s.prose, func(block span) bool { return block.to >= t.to })
		s.prose = slices.Replace(s.prose, i, i+1, span{s.prose[i].from, t.from}, span{t.to, s.prose[i].to})
		for _, row := range t.rows {
			for _, m := range o.marksIn(row) {
				m.removed = m.removed || m.active
				m.value = strings.ReplaceAll(m.value, `\|`, "|")
			}
			step, err := r.readRecord(t.record(o.text(row), o.line(row.from)), len(sources), generalFields)
			if err != nil {
				return nil, err
			}
			src := itemSource(&item{span: row, textStart: row.from, section: s})
			src.id, src.done, src.row = step.ID, step.Done || saysDone(step.Title), &step.Step
			isRow[src.id] = true
			sources = append(sources, src)
		}
	}
	for _, src := range sources {
		named := splitList(strings.Join(src.row.After, ","))
		src.after = slices.DeleteFunc(named, func(id string) bool { return !isRow[id] || id == src.id })
	}
	r.sharesOtherSections = true
	return sources, nil
}
