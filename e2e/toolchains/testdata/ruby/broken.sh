# Still builds, but fails the test.
sed -i s/hello/bye/ lib/greeter.rb
