package starter

// ecosystem is one row of the table: how to know a kind of project, and what it needs.
// Its patterns and commands start in the project's folder.
type ecosystem struct {
	name string
	// manifest matches the name of a file that makes its folder a project.
	manifest string
	// setup and gate hold a choice for each command.
	setup []choice
	gate  []choice
	// inputs holds what set-up reads, and cache what set-up and the gate make. Only workers go by them.
	inputs []string
	cache  []string
	lock   lockFile

	// listedIn matches the files in which a project names the folders of its members.
	listedIn string
	// hasMember takes the place of listedIn where that is too simple.
	hasMember func(outer, inner folder) bool
	// isTestProject tells a project that tests the repository's code from the fixtures and examples beside it.
	isTestProject func(folder) bool
	// refine fills in what a table cannot say.
	refine func(folder, *recipe)
}

// choice gives the command of its first option that applies.
type choice []option

// option is a command, and when it applies. An empty command ends the choice with none.
type option struct {
	// file is a pattern that one of the project's files must match, and text is a regular
	// expression that such a file must hold. Either may be empty.
	file string
	text string
	// run is repeated for each such file if it holds {}, which stands for the file.
	run string
}

// lockFile is a file that a tool writes, and that conflicts when two steps add dependencies.
type lockFile struct {
	paths []string
	// manifests holds those of its sources that can be merged entry by entry.
	manifests []string
	// run brings the file up to date with its sources, and upgrades nothing.
	run string
}

const (
	gradleBuild = " build --continue --no-build-cache --console=plain"
	mavenVerify = " --batch-mode --fail-at-end verify"
	solutions   = "*.{sln,slnx}"
	netProjects = "*.{csproj,fsproj,vbproj}"
	gemLists    = "{Gemfile,*.gemspec}"
	rubyTests   = "test/**/{*_test,test_*}.rb"
	denoConfig  = "deno.{json,jsonc}"
)

// ecosystems is in the order of the gate. Node comes first, since a server may need the assets that it builds.
// Each test command goes on after a failure, where its tool can.
var ecosystems = []ecosystem{
	{
		name:      "Node",
		manifest:  "package.json",
		inputs:    []string{"**/package.json", "**/.npmrc", "patches"},
		cache:     []string{"**/node_modules"},
		hasMember: isNodeMember,
		refine:    refineNode,
	},
	{
		name:     "Deno",
		manifest: denoConfig,
		setup: []choice{{
			{file: "deno.lock", run: "deno install --frozen"},
			{run: "deno install --no-lock"},
		}},
		gate: []choice{{
			{file: denoConfig, text: `"test"\s*:\s*("|\{[^}]*"(command|dependencies)")`, run: "deno task test"},
			{file: "package.json"}, // a Node project, whose tests are not Deno's
			{file: "**/{*_,*.,}test.{ts,tsx,mts,js,mjs,jsx}", run: "deno test --allow-all"},
			{run: "deno check ."},
		}},
		inputs:   []string{"**/" + denoConfig, "deno.lock"},
		cache:    []string{"node_modules"},
		listedIn: denoConfig,
	},
	{
		name:          "Go",
		manifest:      "go.{mod,work}",
		hasMember:     isGoMember,
		isTestProject: isGoTestModule,
		refine:        refineGo,
	},
	{
		name:     "Rust",
		manifest: "Cargo.toml",
		setup: []choice{{
			{file: "Cargo.lock", run: "cargo fetch --locked"},
			{run: "cargo fetch"},
		}},
		gate:      []choice{{{run: "cargo test --workspace --no-fail-fast"}}},
		inputs:    []string{"**/Cargo.toml", "Cargo.lock", "**/build.rs", ".cargo", "rust-toolchain*"},
		cache:     []string{"target"},
		lock:      lockFile{paths: []string{"Cargo.lock"}, run: "cargo update --workspace"},
		hasMember: isCargoMember,
		refine:    refineRust,
	},
	{
		name:     "Python",
		manifest: "{pyproject.toml,setup.py,Pipfile,requirements*.txt}",
		inputs: []string{
			"**/pyproject.toml", "**/setup.{py,cfg}", "**/*requirements*.txt", "requirements", ".python-version",
			"{uv,poetry,pdm}.{lock,toml}", "Pipfile*",
		},
		cache:     []string{".venv"},
		hasMember: isPythonPart,
		refine:    refinePython,
	},
	{
		name:     "Ruby",
		manifest: "Gemfile",
		setup: []choice{
			{{run: "bundle config set --local path vendor/bundle && bundle install"}},
			{
				{file: "config/database.yml"},
				{
					file: "config/database.yml.{example,sample}",
					run:  "test -f config/database.yml || cp {} config/database.yml",
				},
			},
		},
		gate: []choice{
			{{file: "config/database.yml*", run: "RAILS_ENV=test bundle exec rails db:test:prepare"}},
			{{file: gemLists, text: `['"]rspec(-rails|-core)?['"]`, run: "bundle exec rspec"}},
			{
				{file: "test/test_helper.rb", text: `rails/test_help`, run: "bundle exec rails test:all"},
				{file: "Rakefile", text: `TestTask\.(new|create)(\(?\s*:test\b|\s+do|\s*\{|\s*\n)`,
					run: "bundle exec rake test"},
				{file: "Rakefile", text: `\btask\W+test\W+spec\W*\n`}, // another name for RSpec's run
				{file: "Rakefile", text: `task\W+test\b`, run: "bundle exec rake test"},
				{file: "Rakefile", text: `TestTask`, run: "bundle exec rake"},
				{file: rubyTests,
					run: `bundle exec ruby -Ilib -Itest -e 'Dir["./` + rubyTests + `"].each { |f| require f }'`},
			},
		},
		inputs: []string{"Gemfile*", "**/*.gemspec", ".ruby-version"},
		cache:  []string{".bundle", "vendor/bundle"},
		lock:   lockFile{paths: []string{"Gemfile.lock"}, run: "bundle lock"},
	},
	{
		name:     "PHP",
		manifest: "composer.json",
		setup: []choice{
			{{run: "composer install --no-interaction --no-progress"}},
			{{
				file: ".env.example", text: `APP_KEY=`, // Laravel's
				run: "test -f .env || { cp .env.example .env && php artisan key:generate; }",
			}},
		},
		gate: []choice{{
			{file: "artisan", run: "php artisan test"},
			{file: "composer.json", text: `"test"\s*:`, run: "composer run-script --timeout=0 test"},
			{file: "composer.json", text: `"pestphp/pest"`, run: "vendor/bin/pest"},
			{file: "phpunit*.xml*", run: "vendor/bin/phpunit"},
			{file: "tests/**/*Test.php", run: "vendor/bin/phpunit tests"},
		}},
		inputs:   []string{"**/composer.json", "composer.lock"},
		cache:    []string{"vendor"},
		listedIn: "composer.json",
	},
	{
		name:     "Gradle",
		manifest: "{build,settings}.gradle{,.kts}",
		gate: []choice{{
			{file: "gradlew", run: "./gradlew" + gradleBuild},
			{run: "gradle" + gradleBuild},
		}},
		hasMember: isGradleMember,
		refine:    refineGradle,
	},
	{
		name:     "Maven",
		manifest: "pom.xml",
		gate: []choice{{
			{file: "mvnw", run: "./mvnw" + mavenVerify},
			{file: "gradlew"}, // the project is built with Gradle, and once is enough
			{run: "mvn" + mavenVerify},
		}},
		listedIn: "pom.xml",
	},
	{
		name:     ".NET",
		manifest: "{" + solutions + "," + netProjects + "}",
		gate: []choice{{
			{file: solutions, run: "dotnet build {} && dotnet test {} --no-build"},
			{file: netProjects, run: "dotnet build {} && dotnet test {} --no-build"},
		}},
		listedIn:      solutions,
		isTestProject: func(f folder) bool { return !asideFolder.MatchString(f.dir) },
	},
	{
		name:     "Elixir",
		manifest: "mix.exs",
		setup:    []choice{{{run: "mix deps.get"}}},
		gate:     []choice{{{run: "mix test"}}},
		inputs:   []string{"**/mix.exs", "mix.lock"},
		cache:    []string{"deps", "_build"},
		lock:     lockFile{paths: []string{"mix.lock"}, run: "mix deps.get"},
		hasMember: func(outer, inner folder) bool {
			return outer.holds("mix.exs", `apps_path:`) && inner.holds("mix.exs", `build_path:`)
		},
	},
	{
		name:      "CMake",
		manifest:  "CMakeLists.txt",
		inputs:    []string{"**/CMakeLists.txt", "**/*.cmake"},
		hasMember: isCMakeMember,
		refine:    refineCMake,
	},
	{
		name:     "Make",
		manifest: "{GNUmakefile,makefile,Makefile}",
		refine:   refineMake,
	},
	// These have no commands yet, so they are only named.
	{name: "Bazel", manifest: "{MODULE.bazel,WORKSPACE}"},
	{name: "Clojure", manifest: "{deps.edn,project.clj}"},
	{name: "Dart", manifest: "pubspec.yaml"},
	{name: "Erlang", manifest: "rebar.config"},
	{name: "Gleam", manifest: "gleam.toml"},
	{name: "Haskell", manifest: "{*.cabal,stack.yaml}"},
	{name: "Julia", manifest: "Project.toml"},
	{name: "Meson", manifest: "meson.build", listedIn: "meson.build"},
	{name: "OCaml", manifest: "dune-project"},
	{name: "Perl", manifest: "{cpanfile,Makefile.PL,Build.PL}"},
	{name: "Scala", manifest: "build.sbt"},
	{name: "Swift", manifest: "Package.swift"},
	{name: "Zig", manifest: "build.zig"},
}
