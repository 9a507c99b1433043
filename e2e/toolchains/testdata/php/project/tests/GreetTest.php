<?php

class GreetTest extends PHPUnit\Framework\TestCase
{
    public function testGreet() { $this->assertSame("hello", greet()); }
}
