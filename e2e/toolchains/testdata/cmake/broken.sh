# Still builds, but fails the test.
sed -i s/hello/bye/ greet.c
