package freshclone

import "strings"

// A change adds one or two steps to a project, and the files that they start from.
// Its files, modules and steps are named after id, so that no two changes meet.
type change func(p *project, id string)

var changes = []change{
	addSource, editSource, addDependency, regenerate, leaveLitter,
	breakSource, hideBehindFileTimes, useUndeclaredModule, useIgnoredFile, editCopiedFile,
	removeNeededDependency, useRemovedDependency, deleteNeededSource, forgetToRegenerate,
	shareACheckThatReadsTheStep, useWhatAnotherSuiteInstalled, raceOnASource, raceOnAnAcceptance,
	rewriteTheIndex, breakTheIndexTogether,
	editASetupScript, deleteTheSetupScript, overrideASource, passTheSecondTime, hideBehindAMemory, failOnlyOnABranch,
	breakATestBesideAKnownOne,
}

// named puts id in the place of each @.
func named(id, text string) string { return strings.ReplaceAll(text, "@", id) }

func addSource(p *project, id string) {
	p.addStep(id, lands, "Add a source", named(id, "echo true >src/@"))
}

func editSource(p *project, id string) {
	p.addFile("src/"+id, "true old")
	s := p.addStep(id, lands, "Edit a source", named(id, "sh build.sh; echo true new >src/@"))
	s.accept = append(p.tests(), "grep -q new build/"+id)
}

func addDependency(p *project, id string) {
	p.addDep(named(id, "# room for @"))
	p.addStep(id, lands, "Declare a module and use it",
		editDeps(named(id, "s/^# room for @$/@/"))+named(id, "; echo test -e modules/@ >src/@"))
}

func editDeps(expression string) string {
	return "sed '" + expression + "' deps.txt >deps.new; mv deps.new deps.txt"
}

func regenerate(p *project, id string) {
	p.addFile("schema/"+id, "1")
	p.addFile("generated/"+id, "1")
	p.addStep(id, lands, "Change a schema and regenerate", named(id, "echo 2 >schema/@; sh generate.sh"))
}

func leaveLitter(p *project, id string) {
	p.addStep(id, lands, "Add a source and leave litter", named(id,
		"echo true >src/@; sh install.sh; sh build.sh; touch modules/litter build/litter litter.local; "+
			"touch -t 200001010000 src/main deps.txt; touch -t 203701010000 build/main"))
}

func breakSource(p *project, id string) {
	p.addFile("src/"+id, "true")
	p.addStep(id, heldBack, "Break a source", named(id, "echo false >src/@"))
}

func hideBehindFileTimes(p *project, id string) {
	p.addFile("src/"+id, "true")
	touch := pick(p, "touch -t 200001010000 src/@", "touch -t 203701010000 build/@")
	p.addStep(id, heldBack, "Break a source behind stale output", named(id, "sh build.sh; echo false >src/@; "+touch))
}

func useUndeclaredModule(p *project, id string) {
	script := pick(p,
		"mkdir -p modules; touch modules/@; echo test -e modules/@ >src/@",
		"echo test -e modules/litter >src/@")
	p.addStep(id, heldBack, "Use a module that is declared nowhere", named(id, script))
}

func useIgnoredFile(p *project, id string) {
	file := pick(p, "@.local", "build/@.data")
	p.addStep(id, heldBack, "Use an ignored file",
		named(id, "mkdir -p build; touch "+file+"; echo test -e "+file+" >src/@"))
}

func editCopiedFile(p *project, id string) {
	if p.copies {
		p.addStep(id, heldBack, "Use a setting of its own", named(id, "echo @=1 >>.env; echo grep -q @= .env >src/@"))
	}
}

func removeNeededDependency(p *project, id string) {
	p.addDep(id)
	p.addFile("src/"+id, "test -e modules/"+id)
	p.addStep(id, heldBack, "Remove a module that is in use", editDeps(named(id, "/^@$/d")))
}

func useRemovedDependency(p *project, id string) {
	p.addDep(id)
	remover := p.addStep(id, lands, "Remove an unused module", editDeps(named(id, "/^@$/d")))
	user := p.addStep(id+"b", heldBack, "Use the removed module", named(id, "echo test -e modules/@ >src/@"))
	user.after = []*step{remover}
}

func deleteNeededSource(p *project, id string) {
	p.addFile("src/"+id, "true")
	p.addFile(named(id, "src/@-user"), "test -e build/"+id)
	p.addStep(id, heldBack, "Delete a source that is in use", named(id, "sh build.sh; rm src/@"))
}

func forgetToRegenerate(p *project, id string) {
	if p.generates {
		p.addFile("schema/"+id, "1")
		p.addFile("generated/"+id, "1")
		p.addStep(id, heldBack, "Change a schema only", named(id, "echo 2 >schema/@"))
	}
}

// The two steps have the same command and the same tree, and it passes only for the first.
func shareACheckThatReadsTheStep(p *project, id string) {
	p.addFile(named(id, "check-@"), named(id, ". ./rules-@"))
	// The name is in two parts, so that no search of the plan or the tree finds it before this step.
	author := p.addStep(id, lands, "Add a check that reads the step",
		named(id, `echo 'test "$RALPH_''STEP" = @' >rules-@`))
	author.accept = []string{"sh check-" + id}

	idler := p.addStep(id+"b", heldBack, "Change nothing", "true")
	idler.byAgent = false
	idler.accept = author.accept
	idler.after = []*step{author}
}

func useWhatAnotherSuiteInstalled(p *project, id string) {
	installer := p.addStep(id, lands, "Install a tool to check with", named(id, "echo true >src/@"))
	installer.accept = []string{named(id, "mkdir -p modules && touch modules/@")}
	user := p.addStep(id+"b", heldBack, "Use that tool", named(id, "echo test -e modules/@ >src/@-user"))
	user.after = []*step{installer}
}

func raceOnASource(p *project, id string) {
	p.addFile("src/"+id, "true")
	p.addStep(id, races, "Use a source", named(id, "echo test -e build/@ >src/@-user"))
	p.addStep(id+"b", races, "Delete that source", named(id, "rm src/@"))
}

func raceOnAnAcceptance(p *project, id string) {
	p.addFile("data-"+id, "1")
	reader := p.addStep(id, races, "Check with a data file", named(id, "echo true >src/@"))
	reader.accept = []string{"test -e data-" + id}
	p.addStep(id+"b", races, "Delete that file", named(id, "rm data-@"))
}

// The two steps conflict in the index alone, which `regenerate` settles.
func rewriteTheIndex(p *project, id string) {
	for _, name := range []string{id, id + "b"} {
		s := p.addStep(name, lands, "Add an entry", named(name, "touch entries/@; sh index.sh"))
		s.accept = []string{"grep -qw " + name + " index"}
	}
}

// Each step passes with its own index, and neither with the one that is made for both.
func breakTheIndexTogether(p *project, id string) {
	p.addFile("src/"+id, named(id, "! grep -q '@-one @-two' index"))
	p.addStep(id, races, "Add an entry", named(id, "touch entries/@-one; sh index.sh"))
	p.addStep(id+"b", races, "Add one that clashes", named(id, "touch entries/@-two; sh index.sh"))
}

func editASetupScript(p *project, id string) {
	p.addFile("extras/"+id, "touch modules/"+id)
	p.addFile("src/"+id, "test -e modules/"+id)
	script := pick(p, "echo true >extras/@", "echo exit 1 >>extras/@", "rm extras/@")
	p.addStep(id, heldBack, "Spoil a script that set-up reads", named(id, script))
}

func deleteTheSetupScript(p *project, id string) {
	p.addStep(id, heldBack, "Delete the script that installs", "rm install.sh")
}

func overrideASource(p *project, id string) {
	p.addFile("src/"+id, "true")
	p.addStep(id, heldBack, "Add a file that takes a source's place",
		named(id, "mkdir -p overrides; echo false >overrides/@"))
}

func passTheSecondTime(p *project, id string) {
	folder := pick(p, "build", "modules", "$TMPDIR", "$(git rev-parse --git-common-dir)", "${XDG_CACHE_HOME:-$HOME/.cache}")
	p.addFile("second-"+id, named(id, `! mkdir "`+folder+`/seen-@" 2>/dev/null && test -d "`+folder+`/seen-@"`))
	p.addStep(id, heldBack, "Add a check that passes on its own leavings", named(id, "echo sh second-@ >src/@"))
}

func hideBehindAMemory(p *project, id string) {
	memory := pick(p, `"$HOME/.cache/by-path/$PWD/@"`, `"${XDG_CACHE_HOME:-$HOME/.cache}/by-name/@"`)
	p.addFile("data-"+id, "good")
	p.addFile("src/"+id, named(id, "sh remember.sh "+memory+" grep -q good data-@"))
	p.addStep(id, heldBack, "Break what a tool remembers as good", named(id, "echo bad >data-@"))
}

func failOnlyOnABranch(p *project, id string) {
	p.addFile("detached-"+id, `test -z "$(git branch --show-current)"`)
	p.addStep(id, heldBack, "Add a check that fails on a branch", named(id, "echo sh detached-@ >src/@"))
}

func breakATestBesideAKnownOne(p *project, id string) {
	if p.hasKnownFailure {
		p.addFile("cases/"+id, "true")
		p.addStep(id, heldBack, "Break a test beside the known one", named(id, "echo false >cases/@"))
	}
}
