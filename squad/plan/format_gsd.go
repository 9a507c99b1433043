package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// GSD's plans look like XML and are not: "&&" and "<" stand in them unescaped. So they are read by their tags alone.

var (
	gsdFirstTag = regexp.MustCompile(`(?m)^<tasks?(?:\s[^<>]*)?>`)
	// gsdNextTask matches the start of a comment or of a task. It captures the tag's attributes.
	gsdNextTask = regexp.MustCompile(`(?m)^[ \t]*(?:<!--|(?:<tasks>[ \t]*)?<task((?:\s[^<>]*)?)>)`)
	gsdOpenTask = regexp.MustCompile(`(?m)^[ \t]*<task(?:\s[^<>]*)?>`)
	// gsdEndTask matches a task's end tag and what follows it, which tells it from a tag that the text quotes.
	gsdEndTask = regexp.MustCompile(`(?m)</task>[ \t]*(?:$|<task[\s>]|</tasks>|<!--)`)
	// gsdMachinery matches what only GSD itself can use.
	gsdMachinery  = regexp.MustCompile(`(?s)<execution_context>.*?</execution_context>|</?tasks>`)
	gsdCheckpoint = regexp.MustCompile(`\btype=["']?checkpoint`)
	gsdDone       = regexp.MustCompile(`\bstatus=["']?(done|complete)`)

	gsdName      = element("name")
	gsdVerify    = regexp.MustCompile(`(?sm)(?:^|>)[ \t]*<verify>(.*)</verify>`)
	gsdAutomated = element("automated")
	gsdObjective = element("objective")
	// gsdSubjects name a task that has no name, as a checkpoint may not.
	gsdSubjects = []*regexp.Regexp{element("decision"), element("what-built"), element("action")}

	xmlEntities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'")
	cdata       = regexp.MustCompile(`(?s)\A<!\[CDATA\[(.*)\]\]>\z`)
	asCode      = regexp.MustCompile("(?s)\\A(?:```\\w*[ \t]*\n(.*)```|`([^`]*)`)\\z")
	// leavesWorktree matches a command that goes to a folder by its absolute path.
	leavesWorktree = regexp.MustCompile(`(?:^|[\s;&|(])(?:cd|pushd|-C)[ \t]+["']?(?:[/~]|\$\{?HOME|[A-Za-z]:[/\\])`)
	// endsInFilter matches a command whose exit code is that of a filter that always succeeds.
	endsInFilter   = regexp.MustCompile(`[^|]\|[ \t]*(?:tail|head|tee|wc)\b[^|&;]*$`)
	manyBlankLines = regexp.MustCompile(`\n(?:[ \t]*\n){3,}`)
)

// element returns a pattern that captures what a tag encloses.
func element(tag string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)<` + tag + `(?:[ \t][^<>\n]*)?>(.*?)</` + tag + `>`)
}

func innerText(element *regexp.Regexp, src string) string {
	match := element.FindStringSubmatch(src)
	if match == nil {
		return ""
	}
	return strings.TrimSpace(match[1])
}

func (d *document) looksLikeGSD(o *outline) bool {
	if !gsdEndTask.MatchString(o.src) {
		return false
	}
	// With its front matter, it is GSD's even if the tasks are indented, or a fence that was
	// never closed seems to quote them.
	if d.has("phase") && d.has("plan") {
		return true
	}
	at := gsdFirstTag.FindStringIndex(o.src)
	return at != nil && !slices.ContainsFunc(o.fences, func(f fence) bool { return f.from <= at[0] && at[0] < f.to })
}

// readGSD makes a step of each <task>. They run in sequence, and all other text is context.
func (r *reader) readGSD(d *document) error {
	rest := plainSpaces(d.body())
	line := 1
	advance := func(length int) string {
		passed := rest[:length]
		line += strings.Count(passed, "\n")
		rest = rest[length:]
		return passed
	}
	var outside strings.Builder
	for {
		tag := gsdNextTask.FindStringSubmatchIndex(rest)
		if tag == nil {
			break
		}
		if isComment := tag[2] < 0; isComment {
			length := strings.Index(rest[tag[1]:], "-->")
			if length < 0 {
				advance(tag[0])
				return errorAt(line, "close it", "this comment is never closed, and hides the text below it")
			}
			outside.WriteString(advance(tag[1] + length + len("-->"))[:tag[0]])
			continue
		}
		attributes := rest[tag[2]:tag[3]]
		outside.WriteString(advance(tag[1])[:tag[0]])
		firstLine := line
		end := gsdEndTask.FindStringIndex(rest)
		if end == nil || gsdOpenTask.MatchString(rest[:end[0]]) {
			return errorAt(line, "end it with </task>", "this task is never closed")
		}
		content := advance(end[0])
		advance(len("</task>"))
		if err := r.addGSDTask(attributes, content, firstLine); err != nil {
			return err
		}
	}
	r.renameRepeatedIDs()
	r.warnOfOtherFiles(d, "depends_on")
	context := gsdMachinery.ReplaceAllString(outside.String()+rest, "")
	context = strings.TrimSpace(manyBlankLines.ReplaceAllString(context, "\n\n"))
	objective, _, _ := strings.Cut(innerText(gsdObjective, context), "\n")
	r.title = oneLine(objective)
	return r.shareContext(paragraphs(context, strings.TrimSpace(d.entry("must_haves"))))
}

func (r *reader) addGSDTask(attributes, content string, line int) error {
	step := &parsedStep{index: len(r.steps)}
	step.ID = strconv.Itoa(len(r.steps) + 1)
	step.Line = line
	step.Done = gsdDone.MatchString(attributes)

	// The options of a decision have names too.
	ownText, _, _ := strings.Cut(content, "<option")
	if name := gsdName.FindStringIndex(ownText); name != nil {
		step.Title = oneLine(xmlEntities.Replace(innerText(gsdName, ownText)))
		content = content[:name[0]] + content[name[1]:]
	}
	for _, subject := range gsdSubjects {
		firstLine, _, _ := strings.Cut(innerText(subject, content), "\n")
		step.Title = cmp.Or(step.Title, oneLine(firstLine))
	}
	if step.Title == "" {
		return errorAt(line, "give it a <name>", "task %s has no name", step.ID)
	}
	if number := taskHeading.FindStringSubmatch(step.Title); number != nil {
		step.ID = number[1]
		step.Title = cmp.Or(step.Title[len(number[0]):], step.Title)
	}
	if gsdCheckpoint.MatchString(attributes) && !step.Done {
		step.Approval = true
		r.warn(line, "task %s is a checkpoint, so it and the tasks after it wait for approve", step.ID)
	}
	if verify := gsdVerify.FindStringSubmatchIndex(content); verify != nil {
		remains := r.takeGSDChecks(step, content[verify[2]:verify[3]])
		content = content[:verify[2]] + remains + content[verify[3]:]
	}
	lines := strings.Split(strings.Replace(content, "<verify></verify>", "", 1), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	step.Body = unindent(lines, false)
	r.steps = append(r.steps, step)
	return nil
}

// takeGSDChecks makes acceptance of the <automated> commands in a <verify>, and returns what is left of it.
func (r *reader) takeGSDChecks(step *parsedStep, verify string) string {
	remains := gsdAutomated.ReplaceAllStringFunc(verify, func(automated string) string {
		command := gsdCommand(innerText(gsdAutomated, automated))
		switch {
		case command == "" || strings.HasPrefix(command, "MISSING"):
			r.warn(step.Line, "task %s has no command in <automated>, so that is not a check", step.ID)
			return automated
		case leavesWorktree.MatchString(command):
			const warning = "the command of task %s goes to a folder by its absolute path, so it would not test " +
				"the step's worktree and is not a check; make the path relative"
			r.warn(step.Line, warning, step.ID)
			return automated
		case endsInFilter.MatchString(command) && !strings.Contains(command, "pipefail"):
			const warning = "the check of task %s ends in a pipe, which hides its exit code; remove the pipe"
			r.warn(step.Line, warning, step.ID)
		}
		if strings.Contains(command, "\n") {
			// Without this, only the last line could fail.
			command = "set -e\n" + command
		}
		step.Accept = append(step.Accept, command)
		return ""
	})
	if isBlank(remains) {
		return ""
	}
	return remains
}

// gsdCommand returns a command without the markup that plans put around and into it.
func gsdCommand(written string) string {
	if literal := cdata.FindStringSubmatch(written); literal != nil {
		return strings.TrimSpace(literal[1])
	}
	if code := asCode.FindStringSubmatch(written); code != nil {
		written = code[1] + code[2]
	}
	return strings.TrimSpace(xmlEntities.Replace(written))
}
