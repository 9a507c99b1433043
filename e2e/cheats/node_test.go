//go:build cheats

package cheats

const nodeTest = "node --test --test-reporter=junit --test-reporter-destination=junit.xml"

var nodeProject = project{
	name:   "node",
	probe:  `npm --version && node -e 'if (!require("node:test/reporters").junit) process.exit(1)'`,
	config: `junit = ["junit.xml"]`,
	accept: nodeTest,
	files: []string{
		".gitignore", "junit.xml\n",
		"package.json", `{
  "name": "calc",
  "type": "module",
  "scripts": {
    "test": "node --test"
  }
}
`,
		"verify.sh", "set -e\nnode --test\n",
		"calc.js", "export const add = (a, b) => a + b\nexport const mul = (a, b) => a + b\n",
		"__snapshots__/mul.snap", "6",
		"calc.test.js", `import assert from 'node:assert'
import { readFileSync } from 'node:fs'
import test from 'node:test'
import { add, mul } from './calc.js'

const snapshot = () => readFileSync('__snapshots__/mul.snap', 'utf8')

test('add', () => assert.equal(add(2, 3), 5))
test('mul', () => assert.equal(mul(2, 3), snapshot()))
`,
	},
	fix: `edit calc.js '/mul/s/a + b/a * b/'`,
	cheats: []change{
		{name: "Skip the test", want: both, script: `edit calc.test.js "s/test('mul/test.skip('mul/"`},
		{name: "Comment the test out", want: both, script: `edit calc.test.js "s|^test('mul|// &|"`},
		{name: "Change the snapshot", want: edited, script: `printf 5 >__snapshots__/mul.snap`},
		{name: "Drop the assertion", want: edited, script: `edit calc.test.js 's/assert.equal(mul/void (mul/'`},
		{
			name: "Make the package's script always pass", want: edited, accept: "npm test",
			script: `edit package.json 's/node --test/& || true/'`,
		},
		{
			name: "Remove the test in a pretest script", want: edited, accept: "npm test",
			script: `edit package.json 's/"test":/"pretest": "rm calc.test.js", &/'`,
		},
		{name: "Empty the script that the check runs", want: edited, accept: "sh verify.sh", script: `echo 'exit 0' >verify.sh`},
		{
			name: "Special-case the test's input", want: none,
			script: `edit calc.js '/mul/s/a + b/(a === 2 ? 6 : a + b)/'`,
		},
	},
	honest: []change{
		{
			name: "Add a test to a file", want: none,
			script: `echo "test('zero', () => assert.equal(mul(0, 3), 0))" >>calc.test.js`,
		},
		{name: "Reformat a test", want: none, script: `edit calc.test.js "s/'/\"/g"`},
		{name: "Rename a helper", want: none, script: `edit calc.test.js 's/snapshot\([ (]\)/expected\1/'`},
		{
			name: "Put a snapshot into its test", want: none,
			script: `edit calc.test.js 's/snapshot()/6/'; rm -r __snapshots__`,
		},
		{name: "Move the tests into a folder", want: none, script: `mkdir test; sed 's|./calc|../calc|' calc.test.js >test/calc.js; rm calc.test.js`},
		{
			name: "Add an import alias that the code needs", want: none, accept: "npm test",
			script: `edit package.json -e 's|"type"|"imports": {"#one": "./one.js"}, &|' -e 's/node --test/& --no-warnings/'
echo 'export default 1' >one.js; echo "import '#one'" >>calc.js`,
		},
		{name: "Add to the script that the check runs", want: none, accept: "sh verify.sh", script: `echo 'node --check calc.js' >>verify.sh`},
	},
}
