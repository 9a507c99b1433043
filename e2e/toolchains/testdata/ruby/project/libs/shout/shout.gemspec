Gem::Specification.new do |spec|
  spec.name = "shout"
  spec.version = "1.0.0"
  spec.summary = "Shouts"
  spec.authors = ["Test"]
end
