echo 'def farewell = "bye"' >>lib/greeter.rb
